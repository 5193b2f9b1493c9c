/* Prints the microseconds that one X25519 takes in the system's libsodium. */
#include <sodium.h>
#include <stdio.h>
#include <time.h>

#define CALLS 600

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(void) {
  unsigned char scalar[crypto_scalarmult_SCALARBYTES], point[crypto_scalarmult_BYTES], out[crypto_scalarmult_BYTES];
  if (sodium_init() < 0) return 1; /* This also selects Sandy2x, where the processor has AVX. */
  randombytes_buf(scalar, sizeof scalar);
  if (crypto_scalarmult_base(point, scalar) != 0) return 1;
  const double start = microseconds();
  for (int i = 0; i < CALLS; i++)
    if (crypto_scalarmult(out, scalar, point) != 0) return 1;
  return printf("%f\n", (microseconds() - start) / CALLS) < 0;
}
