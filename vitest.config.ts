import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    // The default leaves a two-core machine one worker. Each may hold a PGlite of some 500 MB.
    maxWorkers: Math.min(availableParallelism(), 4),
    // An embedded Postgres or workerd takes seconds to start, and far longer on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    env: { METADATA_SERVER_DETECTION: 'none' },
  },
});
