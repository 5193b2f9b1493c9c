import type { TableFlags } from '../table-options.js';

export const DEFAULT_PORT = 7400;

export interface DemoFlags extends TableFlags {
  port?: number;
  replica?: boolean;
  oneServer?: boolean;
  allowance: number;
  sessionIdle: number;
  json?: boolean;
}
