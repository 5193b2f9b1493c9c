// The one rate limiter: what each identity has used in its current period, for quotas and for local copies.

export class Account {
  readonly name: string;
  /** In Unix milliseconds, so that it means the same after a restart. */
  readonly endsAt: number;
  used = 0;
  /** How often each request that can be repeated has been admitted. Most accounts have none. */
  #uses: Map<string, number> | undefined;

  constructor(name: string, endsAt: number) {
    this.name = name;
    this.endsAt = endsAt;
  }

  get ended(): boolean {
    return this.endsAt <= Date.now();
  }

  get ids(): Iterable<string> {
    return this.#uses?.keys() ?? [];
  }

  usesOf(id = ''): number {
    return this.#uses?.get(id) ?? 0;
  }

  setUses(id: string, uses: number): void {
    this.#uses ??= new Map();
    if (uses > 0) this.#uses.set(id, uses);
    else this.#uses.delete(id);
  }
}

/** An account's period starts when it is first used, and all is forgotten when it ends. */
export class Accounts {
  readonly #periodMs: number;
  /** In the order in which their periods began. */
  readonly #byName = new Map<string, Account>();

  constructor(periodMs: number) {
    this.#periodMs = periodMs;
  }

  all(): Iterable<Account> {
    return this.#byName.values();
  }

  /** @param endsAt When the period ends, if it has to be started. */
  current(name: string, endsAt = Date.now() + this.#periodMs): Account {
    for (const oldest of this.all()) {
      if (!oldest.ended) break;
      this.#byName.delete(oldest.name);
    }
    if (this.#byName.get(name)?.ended) this.#byName.delete(name);
    const account = this.#byName.get(name) ?? new Account(name, endsAt);
    this.#byName.set(name, account);
    return account;
  }
}
