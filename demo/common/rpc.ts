// Calling a worker's functions from a page. Each takes one argument, and can be cancelled and report on its way.

/** An error, as much of it as crosses between threads. */
export interface Failure {
  message: string;
  code?: string;
  party?: string;
}

export interface Context<News = never> {
  signal: AbortSignal;
  notify(news: News): void;
}

type Methods = Record<string, (argument: never, context: Context<unknown>) => Promise<unknown>>;
type Reply = { id: number } & ({ news: unknown } | { result: unknown } | { failure: Failure });

/** In the worker. A message with no name cancels the call that has its id. */
export function expose(methods: Methods): void {
  const running = new Map<number, AbortController>();
  addEventListener('message', ({ data: { id, name, argument } }) => {
    if (!name) return running.get(id)?.abort();
    const controller = new AbortController();
    const reply = (body: object): void => postMessage({ id, ...body });
    running.set(id, controller);
    methods[name](argument as never, { signal: controller.signal, notify: (news) => reply({ news }) })
      .then(
        (result) => reply({ result }),
        ({ message, code, party }: Failure) => reply({ failure: { message, code, party } }),
      )
      .finally(() => running.delete(id));
  });
}

export type Caller<M extends Methods> = <Name extends keyof M>(
  name: Name,
  argument: Parameters<M[Name]>[0],
  context?: Partial<Parameters<M[Name]>[1]>,
) => Promise<Awaited<ReturnType<M[Name]>>>;

/** In the page. Calls reject with a {@link Failure}. */
export function startWorker<M extends Methods>(url: string): Caller<M> {
  const worker = new Worker(url, { type: 'module' });
  const waiting = new Map<number, (reply: Reply) => void>();
  const broken = new Promise<never>((_, reject) => {
    worker.addEventListener('error', () => reject({ message: "the page's worker failed" }));
  });
  broken.catch(() => {}); // Each call reports it.
  worker.addEventListener('message', ({ data }: MessageEvent<Reply>) => waiting.get(data.id)?.(data));

  let calls = 0;
  return (name, argument, context) => {
    const id = calls++;
    const answered = new Promise<never>((resolve, reject) => {
      waiting.set(id, (reply) => {
        if ('news' in reply) context?.notify?.(reply.news);
        else if ('failure' in reply) reject(reply.failure);
        else resolve(reply.result as never);
      });
    });
    worker.postMessage({ id, name, argument });
    context?.signal?.addEventListener('abort', () => worker.postMessage({ id }));
    return Promise.race([answered, broken]).finally(() => waiting.delete(id));
  };
}
