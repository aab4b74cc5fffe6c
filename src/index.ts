// What programs import. Besides the extractor this names only types, so it loads no database, SDK or server.

export { extract } from './extract/index.js';
export type * from './http/api/types.js';
export type { Counts, Extraction, FailureStatus, JobError, TestFailure } from './model/results.js';
export type { TestRef } from './model/test.js';
