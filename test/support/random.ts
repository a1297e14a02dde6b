/** Park and Miller's generator. */
export function seeded(seed: number): () => number {
  const MODULUS = 2 ** 31 - 1;
  let state = (seed % (MODULUS - 1)) + 1;
  return () => (state = (state * 48271) % MODULUS) / MODULUS;
}
