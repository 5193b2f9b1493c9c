#!/usr/bin/env node
// A sender deals on libuv's threads, whose number is fixed at their first use. Loading an ES module uses them, so this
// file is CommonJS, and sets the number before it loads the rest.
import os = require('node:os');
import util = require('node:util');

const DEFAULT_POOL = 4;

const threads = Number(util.parseArgs({ options: { threads: { type: 'string' } }, strict: false }).values.threads);
if (threads > 1) process.env.UV_THREADPOOL_SIZE = `${threads}`;
else process.env.UV_THREADPOOL_SIZE ??= `${Math.max(DEFAULT_POOL, os.availableParallelism())}`;

import('./main.js');
