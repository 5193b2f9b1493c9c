const tick = () => new Promise((resolve) => setTimeout(resolve, 1));

/** Hides this tab behind another, waits for its timers to be slowed, and counts how often they wake during the work. */
export async function whileHidden(work) {
  open('about:blank', '_blank', 'noopener');
  for (let slow = 0; slow < 2; ) {
    const before = performance.now();
    await tick();
    slow = document.hidden && performance.now() - before > 900 ? slow + 1 : 0;
  }
  let wakeUps = 0;
  const timer = setInterval(() => wakeUps++, 1);
  const outcome = await work();
  clearInterval(timer);
  return { outcome, wakeUps };
}
