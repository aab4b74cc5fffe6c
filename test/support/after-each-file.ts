// Files share a worker, so none may leave its stand-ins to the next.
import { afterAll, vi } from 'vitest';
import { forgetBuiltRuns } from './prow-runs.js';

afterAll(() => {
  vi.useRealTimers().restoreAllMocks().unstubAllEnvs().unstubAllGlobals();
  forgetBuiltRuns();
});
