#!/usr/bin/env node
// A sender deals on libuv's threads, whose number is fixed at their first use. Loading an ES module uses them, so this
// file is CommonJS, and sets the number before it loads the rest.
import fs = require('node:fs');
import os = require('node:os');
import util = require('node:util');

const DEFAULT_POOL = 4;

const options = { threads: { type: 'string' }, config: { type: 'string' } } as const;
const { values } = util.parseArgs({ options, strict: false });

function configuredThreads(): unknown {
  try {
    // A pipe can be read only once.
    if (typeof values.config !== 'string' || !fs.statSync(values.config).isFile()) return undefined;
    return JSON.parse(new TextDecoder().decode(fs.readFileSync(values.config))).threads;
  } catch {
    return undefined; // The command says what is wrong with the file.
  }
}

const threads = Number(values.threads ?? configuredThreads());
if (threads > 1) process.env.UV_THREADPOOL_SIZE = `${threads}`;
else process.env.UV_THREADPOOL_SIZE ??= `${Math.max(DEFAULT_POOL, os.availableParallelism())}`;

import('./main.js');
