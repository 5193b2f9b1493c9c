#include "mlkem/pke.h"
#include "ct.h"

#define V_AT (HX_MLKEM_RANK * HX_POLY_LEN(10))

/* What all three algorithms multiply by, and one product. */
typedef struct {
  hx_poly_factor factor;
  hx_poly product;
} workspace;

static void transform(workspace *work, hx_poly polys[HX_MLKEM_RANK]) {
  for (size_t k = 0; k < HX_MLKEM_RANK; k++) hx_poly_ntt(polys + k);
  hx_poly_prepare(&work->factor, polys);
}

/* The inner product of the factor with polys[0], polys[step], ..., transformed back. */
static const hx_poly *multiply(workspace *work, const hx_poly *polys, size_t step) {
  hx_poly_dot(&work->product, polys, step, &work->factor);
  hx_poly_inverse_ntt(&work->product);
  return &work->product;
}

/* Algorithm 13: t = A s + e. */
void hx_pke_keygen(uint8_t t[HX_POLYS_LEN], uint8_t s[HX_POLYS_LEN], const hx_poly matrix[HX_MATRIX_POLYS],
                   hx_poly noise[HX_PKE_KEYGEN_NOISE]) {
  workspace work;
  hx_poly *e = noise + HX_MLKEM_RANK;
  transform(&work, noise);
  for (size_t row = 0; row < HX_MLKEM_RANK; row++) {
    hx_poly_dot(&work.product, matrix + row * HX_MLKEM_RANK, 1, &work.factor);
    hx_poly_ntt(e + row); /* Below 7q + 2, as it starts from 2, so the sum fits. */
    hx_poly_add(e + row, &work.product);
  }
  hx_polys_encode(t, e);
  hx_polys_encode(s, noise);
  hx_wipe(&work, sizeof work);
}

/* Algorithm 14: u = transpose(A) y + e1 and v = t . y + e2 + message. */
void hx_pke_encrypt(uint8_t ciphertext[HX_PKE_CIPHERTEXT_LEN], const uint8_t t[HX_POLYS_LEN],
                    const hx_poly matrix[HX_MATRIX_POLYS], hx_poly noise[HX_PKE_ENCRYPT_NOISE],
                    const uint8_t message[HX_PKE_MESSAGE_LEN]) {
  workspace work;
  hx_poly *u = noise + HX_MLKEM_RANK, *v = u + HX_MLKEM_RANK;
  transform(&work, noise);
  for (size_t column = 0; column < HX_MLKEM_RANK; column++) {
    hx_poly_add(u + column, multiply(&work, matrix + column, HX_MLKEM_RANK));
    hx_poly_compress_10(ciphertext + column * HX_POLY_LEN(10), u + column);
  }
  hx_poly *spare = noise; /* y lives on in the factor. */
  hx_polys_decode(spare, t);
  hx_poly_add(v, multiply(&work, spare, 1));
  hx_poly_decompress_1(spare, message);
  hx_poly_add(v, spare);
  hx_poly_compress_4(ciphertext + V_AT, v);
  hx_wipe(&work, sizeof work);
}

/* Algorithm 15: message = v - s . u. */
void hx_pke_decrypt(uint8_t message[HX_PKE_MESSAGE_LEN], const uint8_t s[HX_POLYS_LEN],
                    const uint8_t ciphertext[HX_PKE_CIPHERTEXT_LEN]) {
  workspace work;
  hx_poly polys[HX_MLKEM_RANK], v;
  for (size_t k = 0; k < HX_MLKEM_RANK; k++) hx_poly_decompress_10(polys + k, ciphertext + k * HX_POLY_LEN(10));
  transform(&work, polys);
  hx_polys_decode(polys, s);
  hx_poly_decompress_4(&v, ciphertext + V_AT);
  hx_poly_subtract(&v, multiply(&work, polys, 1));
  hx_poly_compress_1(message, &v);
  hx_wipe(&work, sizeof work);
  hx_wipe(polys, sizeof polys);
  hx_wipe(&v, sizeof v);
}
