const KIB = 1024;
const MIB = 1024 * KIB;

/** A file's size, after any gunzipping. */
export const MAX_FILE_BYTES = 1024 * MIB;

/** Logs shrink up to about a hundredfold; a bomb comes near deflate's ceiling of 1,032. */
export const MAX_GZIP_RATIO = 800;
export const GZIP_RATIO_APPLIES_FROM = 16 * MIB;

/** Past this many results in a file, tests that pass or are skipped are only counted. */
export const MAX_NAMED_RESULTS = 50_000;
export const MAX_RESULTS = 200_000;
/** A log may show a failure twice, so this is twice what is kept of a run. */
export const MAX_FAILURES = 10_000;
/** Later failures of a file keep a short message and no steps. */
export const MAX_DETAILED_FAILURES = 2000;

export const MAX_NAME = 1000;
export const MAX_MESSAGE = 4000;

/** A longer line is read as several. */
export const MAX_LINE = 128 * KIB;
/** How much of each end of a long message, text node or JSON string is read. */
export const KEPT_AT_EACH_END = 64 * KIB;
/** One spec of a JSON report, after its strings were cut. */
export const MAX_SPEC_REPORT = 4 * MIB;

/** Ends the reading of one file. Its message says why, and becomes a warning. */
export class Refusal extends Error {}
