import { Scope } from '../../util/scope.js';
import { Offer } from './offer.js';
import { Versions } from './versions.js';

/** The replica that a sender serves under one name, through all its versions. */
export class ServedReplica {
  readonly versions: Versions;
  /** The versions as files, for helpers and local copies. */
  readonly offer: Offer;
  /** Ends when the name is given to a table of decks, or the sender closes. */
  readonly scope = new Scope();

  constructor(name: string, afterSequence: number | undefined) {
    this.versions = new Versions(name, afterSequence);
    this.offer = new Offer(this.versions);
    this.scope.defer(() => this.versions.close());
  }
}
