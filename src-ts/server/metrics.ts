import { createServer } from 'node:http';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { listen, originOf } from './listen.js';

/**
 * One server's Prometheus metrics. No metric may count draws, which the sender must not learn, and no label may come
 * from a client, who could then add series without limit.
 */
export class Metrics {
  readonly #registry = new Registry();

  constructor(role: string) {
    this.#registry.setDefaultLabels({ role });
    this.gauge('resident_memory_bytes', 'Resident memory of the process.', () => process.memoryUsage.rss());
  }

  gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ ...this.#metric(name, help), collect: () => gauge.set(read()) });
  }

  /** A gauge with a value for each table that has one. */
  gaugeByTable(name: string, help: string, read: () => [table: string, value: number | undefined][]): void {
    const collect = (): void => {
      gauge.reset();
      for (const [table, value] of read()) if (value !== undefined) gauge.set({ table }, value);
    };
    const gauge = new Gauge({ ...this.#metric(name, help), labelNames: ['table'], collect });
  }

  counter<Label extends string>(name: string, help: string, ...labelNames: Label[]): Counter<Label> {
    return new Counter({ ...this.#metric(name, help), labelNames });
  }

  seconds<Label extends string>(name: string, help: string, ...labelNames: Label[]): Histogram<Label> {
    return new Histogram({
      ...this.#metric(name, help),
      labelNames,
      buckets: [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 60],
    });
  }

  text(): Promise<string> {
    return this.#registry.metrics();
  }

  async serve({ port, host }: { port: number; host?: string }): Promise<{ url: string; close(): void }> {
    const server = createServer(async (request, response) => {
      if (request.url?.split('?')[0] !== '/metrics') response.writeHead(404).end();
      else response.writeHead(200, { 'content-type': this.#registry.contentType }).end(await this.text());
    });
    await listen(server, port, host);
    return { url: `${originOf(server, 'http')}/metrics`, close: () => server.close().closeAllConnections() };
  }

  #metric(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `helix_ot_${name}`, help, registers: [this.#registry] };
  }
}
