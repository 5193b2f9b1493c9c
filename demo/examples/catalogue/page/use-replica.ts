import { connect, json, type Receiver, type TableInfo } from 'helix-ot';
import { useEffect, useState } from 'react';

export function useReplica<T>(sender: string, helper: string) {
  const [state, setState] = useState<{ receiver?: Receiver<T>; info?: TableInfo; error?: Error }>({});

  useEffect(() => {
    const unmounted = new AbortController();
    const { signal } = unmounted;
    let receiver: Receiver<T> | undefined;
    let timer: ReturnType<typeof setTimeout>;

    // While the links are open, `refresh` sends nothing. It reopens one that was lost.
    async function follow() {
      try {
        receiver ??= await connect({ sender, helper, decode: json<T>, signal });
        const info = await receiver.refresh({ signal });
        signal.throwIfAborted();
        setState((last) => (last.info?.version === info.version && !last.error ? last : { receiver, info }));
      } catch (error) {
        if (signal.aborted) return receiver?.close();
        setState((last) => ({ ...last, error: error as Error }));
      }
      timer = setTimeout(follow, 1000);
    }
    follow();

    return () => {
      unmounted.abort();
      clearTimeout(timer);
      receiver?.close();
      setState({});
    };
  }, [sender, helper]);

  return state;
}
