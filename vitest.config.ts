import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    // An embedded Postgres or workerd takes seconds to start, and far longer on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    env: {
      METADATA_SERVER_DETECTION: 'none',
      CLOUDFLARE_CF_FETCH_ENABLED: 'false',
      WRANGLER_SEND_METRICS: 'false',
      WRANGLER_SEND_ERROR_REPORTS: 'false',
      WRANGLER_HIDE_BANNER: 'true',
    },
  },
});
