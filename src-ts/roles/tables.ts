import { unescape as decodePath } from 'node:querystring';
import { Table } from '../deck/build/table.js';
import { checkName } from '../replica/format/manifest.js';
import { Replica } from '../replica/serve/replica.js';
import { ServedReplica } from '../replica/serve/served.js';
import type { OtError } from '../util/errors.js';
import { Listeners } from '../util/listeners.js';

/** What a sender serves, by name. A name is never removed, but may pass from one method to the other. */
export class ServedTables {
  closed = false;
  readonly #served = new Map<string, Table | ServedReplica>();
  /** For each name that has passed to decks, the sequence that its replica had reached. */
  readonly #lastSequences = new Map<string, number | undefined>();
  readonly #refusals = new Listeners<[string, OtError]>();
  readonly #newReplicas = new Listeners<ServedReplica>();

  /** Hears when a name starts to be served as a replica. */
  readonly onReplica = this.#newReplicas.add;

  get size(): number {
    return this.#served.size;
  }

  /** The service for replicas answers for their versions. */
  holds(version: string): boolean {
    return [...this.#served.values()].some((served) => served instanceof Table && served.version === version);
  }

  set(name: string, table: Table | Replica): void {
    checkName(name);
    const previous = this.replica(name);
    if (table instanceof Table) {
      this.#served.set(name, table);
      if (previous) this.#lastSequences.set(name, previous.versions.newest?.manifest.sequence);
      previous?.scope.end();
    } else if (table instanceof Replica) {
      const served = previous ?? new ServedReplica(name, this.#lastSequences.get(name));
      served.versions.serve(table);
      this.#served.set(name, served);
      if (previous) return;
      served.versions.onRefusal((error) => this.refuse(name, error));
      this.#newReplicas.tell(served);
    } else throw new TypeError(`the table "${name}" must be a Table or a Replica; was it awaited?`);
  }

  /** The name in the path of a receiver's URL. Without one it means the first table. */
  nameAt({ pathname }: URL): string {
    return decodePath(pathname.replace(/^\/|\/$/g, '')) || (this.#served.keys().next().value ?? '');
  }

  table(name: string): Table | undefined {
    const served = this.#served.get(name);
    return served instanceof Table ? served : undefined;
  }

  replica(name: string): ServedReplica | undefined {
    const served = this.#served.get(name);
    return served instanceof ServedReplica ? served : undefined;
  }

  replicas(): ServedReplica[] {
    return [...this.#served.values()].filter((served) => served instanceof ServedReplica);
  }

  refuse = (name: string, error: OtError): void => this.#refusals.tell([name, error]);

  /** Hears why a table was not updated. */
  onRefusal(listener: (name: string, error: OtError) => void): void {
    this.#refusals.add((refusal) => listener(...refusal));
  }

  close(): void {
    this.closed = true;
    for (const { scope } of this.replicas()) scope.end();
  }
}
