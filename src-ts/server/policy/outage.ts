/** A service that the policy depends on has failed. The message is for the operator's log, and holds no credential. */
export class Outage extends Error {}
