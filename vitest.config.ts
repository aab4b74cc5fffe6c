import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    // The default leaves a two-core machine one worker. Each may hold a PGlite of some 500 MB.
    maxWorkers: Math.min(availableParallelism(), 4),
    // Importing the SDKs and compiling PGlite cost seconds, so a worker does it once for all its files.
    // A helper's module therefore runs once too: it must register no hook and hold no file's state.
    isolate: false,
    // An embedded Postgres or workerd takes seconds to start, and far longer on a busy machine.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    env: { METADATA_SERVER_DETECTION: 'none' },
    setupFiles: ['test/support/after-each-file.ts'],
  },
});
