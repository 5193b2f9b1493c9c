// The figures that the papers' authors published, each measured on their own hardware. They are context, and never one
// side of a ratio. A null stands where they give no figure.

const ABADI_DESMEDT = {
  work: 'Abadi and Desmedt, "Scalable Post-Quantum Oblivious Transfers for Resource-Constrained Receivers"',
  hardware: 'Apple M3 Pro, one thread',
};
const MASNY_RINDAL = {
  work: 'Masny and Rindal, "Endemic Oblivious Transfer", ePrint 2019/706',
  hardware: 'Xeon at 2.7 GHz, one thread a party',
};
const GUO_KATZ_WANG_YU = {
  work: 'Guo, Katz, Wang and Yu, ePrint 2019/074',
  hardware: 'Xeon Platinum 8124M at 3 GHz, one core',
};
const CHOU = { work: "Chou's slides on Sandy2x and the simplest OT", hardware: 'Sandy Bridge' };
const DARK_MATTER = {
  work: "the Dark Matter authors' code, github.com/vivek18394/PseudoRandomFunction",
  hardware: 'AWS t2.medium',
};

/** A table's `unit` is the paper's, where ours cannot be in the unit that its heading names. */
export const PUBLISHED = {
  phases: {
    source: ABADI_DESMEDT,
    heading: 'ms, by n',
    columns: [2, 2 ** 4, 2 ** 8, 2 ** 12, 2 ** 16, 2 ** 20, 2 ** 24, 2 ** 28],
    rows: {
      'Helix setup': [0.299, 0.3, 0.301, 0.496, 3.07, 44.9, 762, 16344],
      'Helix query': [0.005, 0.006, 0.007, 0.009, 0.011, 0.017, 0.034, 0.054],
      'Helix response': [0.001, 0.003, 0.005, 0.698, 11.9, 231, 4828, 97007],
      'Helix filter': [0.001, 0.002, 0.003, 0.463, 8.91, 170, 3411, 67456],
      'Helix total': [0.306, 0.311, 0.316, 1.67, 23.8, 445, 9001, 180806],
      'Priority setup': [0.3, 0.3, 0.31, 0.459, 2.87, 42.9, 789, 19476],
      'Priority query': [0.002, 0.007, 0.085, 1.32, 21.1, 350, 8389, 171850],
      'Priority response': [0.002, 0.011, 0.136, 2.11, 34.4, 812, 21650, 2751760],
      'Priority total': [0.305, 0.319, 0.532, 3.89, 58.3, 1205, 30829, 2943086],
      'Priority total, t = 2': [null, 0.326, 0.575, 4.23, 64.3, 1270, 30892, 2961580],
      'Priority total, t = n/16': [null, null, 0.578, 4.29, 66.2, 1356, 31906, 3149780],
    },
  },
  transfers: {
    source: ABADI_DESMEDT,
    heading: 'ms, by transfers',
    columns: [128, 10 ** 4, 10 ** 5, 10 ** 6, 10 ** 7, 10 ** 8],
    rows: {
      Helix: [0.62, 24.3, 299, 2421, 31767, 282455],
      Priority: [0.7, 30.1, 290, 3086, 33391, 424795],
    },
  },
  besideBase: {
    source: ABADI_DESMEDT,
    heading: 'ms for 128 transfers',
    columns: ['Supersonic OT', 'Naor-Pinkas', 'Chou-Orlandi', 'Masny-Rindal'],
    rows: {
      '1 of 2': [0.36, 288, null, null],
    },
  },
  sixteen: {
    source: ABADI_DESMEDT,
    heading: 'ms, by transfers',
    columns: [125000, 250000, 500000, 1250000],
    rows: {
      Helix: [982, 1963, 3946, 10113],
      'Priority, t = 2': [2229, 4529, 9290, 23496],
      'Priority, t = 12': [2478, 5136, 10323, 26076],
      KK13: [2160, 4230, 8500, 21680],
    },
  },
  widths: {
    source: ABADI_DESMEDT,
    heading: 'ms, by n',
    columns: [8, 16, 32, 64, 128],
    rows: {
      Helix: [299, 416, 691, 1119, 2034],
      KK13: [700, 960, 1220, 1330, 1500],
    },
  },
  baseLan: {
    source: MASNY_RINDAL,
    heading: 'ms, by OTs',
    columns: [1, 32, 128, 512],
    rows: {
      'Chou-Orlandi': [2, 6, 16, 58],
      'Naor-Pinkas': [5, 67, 203, 573],
      'Masny-Rindal': [1, 11, 42, 125],
      'Masny-Rindal on ML-KEM': [1, 6, 24, 105],
    },
  },
  baseWan: {
    source: MASNY_RINDAL,
    heading: 'ms, by OTs',
    columns: [1, 32, 128, 512],
    rows: {
      'Chou-Orlandi': [104, 115, 220, 272],
      'Naor-Pinkas': [155, 185, 304, 593],
      'Masny-Rindal': [53, 75, 130, 245],
      'Masny-Rindal on ML-KEM': [101, 108, 154, 481],
    },
  },
  baseBytes: {
    source: MASNY_RINDAL,
    heading: 'Bytes',
    columns: ['Chou-Orlandi', 'Naor-Pinkas', 'Masny-Rindal', 'Masny-Rindal on ML-KEM'],
    rows: {
      'One OT': [112, 165, 145, 5934],
    },
  },
  extensionLan: {
    source: MASNY_RINDAL,
    heading: 'ms, by OTs',
    columns: [2 ** 12, 2 ** 16, 2 ** 20, 2 ** 24],
    rows: {
      KOS: [28, 84, 640, 8361],
      'ext-Su': [14, 76, 610, 8224],
      'ext-Su+': [18, 70, 547, 7429],
      'ext-Su+, N = 2^76': [20, 151, 1612, 24060],
      'ext-Su pi': [14, 22, 174, 1158],
      'ext-Uu pi': [6, 24, 101, 720],
    },
  },
  extensionWan: {
    source: MASNY_RINDAL,
    heading: 'ms, by OTs',
    columns: [2 ** 12, 2 ** 16, 2 ** 20, 2 ** 24],
    rows: {
      KOS: [865, 1769, 7504, 85077],
      'ext-Su': [406, 700, 2488, 32315],
      'ext-Su+': [407, 708, 2666, 32856],
      'ext-Su+, N = 2^76': [345, 833, 7003, 103481],
      'ext-Su pi': [300, 530, 2097, 25701],
      'ext-Uu pi': [395, 645, 2128, 26256],
    },
  },
  hashes: {
    source: GUO_KATZ_WANG_YU,
    heading: 'ns a block, by batch',
    unit: 'cycles',
    columns: [1, 2, 4, 8, 4096],
    rows: {
      'SHA-256': [588, 584, 594, 588, null],
      'AES with its key schedule': [81, 55, 37, 37, null],
      'Fixed-key AES': [41, 21, 11, 10, null],
      MMO: [43, 26, 13, 12, null],
      'MMO with sigma': [46, 26, 14, 13, null],
      TMMO: [81, 45, 25, 21, null],
    },
  },
  tree: {
    source: GUO_KATZ_WANG_YU,
    heading: 'ms',
    columns: ['MMO', 're-keyed AES'],
    rows: {
      'A million leaves': [6, 21],
    },
  },
  bandwidths: {
    source: GUO_KATZ_WANG_YU,
    heading: 'Million OTs a second, by Mbit/s',
    columns: [5000, 1000, 200],
    rows: {
      'Chosen, semi-honest': [9.1, 2.46, 0.49],
      'Correlated, semi-honest': [10.9, 3.66, 0.74],
      'Random, semi-honest': [14.6, 6.61, 1.43],
      'Chosen, malicious': [8.5, 2.35, 0.5],
      'Correlated, malicious': [9.17, 3.6, 0.74],
      'Random, malicious': [12.1, 6.27, 1.46],
    },
  },
  curve: {
    source: CHOU,
    heading: 'µs',
    unit: 'cycles',
    columns: ['X25519 key', 'X25519 shared secret', 'Ed25519 key', 'Signing', 'Verifying'],
    rows: {
      'One at a time': [54346, 156995, 57164, 63526, 205741],
      'Each of 128': [null, null, null, null, null],
    },
  },
  simplest: {
    source: CHOU,
    heading: 'µs an OT, by batch',
    unit: 'no unit given',
    columns: [64, 128, 256, 512, 1024],
    rows: {
      Sender: [265, 257, 246, 237, 228],
      Receiver: [205, 200, 193, 184, 177],
    },
  },
  darkMatter: {
    source: DARK_MATTER,
    heading: 'µs',
    columns: ['Phase 1', 'Phase 2', 'Phase 3', 'Whole'],
    rows: {
      Naive: [2.52, null, 15.39, 20.19],
      Packed: [3.16, 0.62, 12.07, 18.5],
      Lookup: [null, null, 1.84, 6.08],
      'Four rounds': [22.08, 6.8, 23.73, 61.08],
      'Two rounds': [1.23, 6.69, 12.24, 20.2],
      'Two rounds, with lookup': [1.21, 6.75, 6.2, 14.17],
    },
  },
};
