/**
 * Runs `job(0)` to `job(count - 1)`, at most `width` at once. After a failure it starts no more, and it rejects only
 * once those under way have ended, so that nothing still writes when the caller cleans up.
 */
export async function forEachIndex(count: number, width: number, job: (index: number) => Promise<void>): Promise<void> {
  let next = 0;
  const failures: unknown[] = [];
  const runJobs = async (): Promise<void> => {
    while (next < count && failures.length === 0) await job(next++).catch((error) => failures.push(error));
  };
  await Promise.all(Array.from({ length: width }, runJobs));
  if (failures.length > 0) throw failures[0];
}
