// The windows and chances that several folders go by.

import { DAY, MINUTE } from './time.js';

/** Rates and costs cover this many days. A job or a test that has not run for as long is retired. */
export const WINDOW_DAYS = 14;
export const WINDOW = WINDOW_DAYS * DAY;

/** A flake that has not been seen for this many watched days is resolved. */
export const QUIET_DAYS = 30;
export const QUIET_PERIOD = QUIET_DAYS * DAY;

/** A fix can take weeks to be proven after the flake's last failure. */
export const LONGEST_PROOF = 90 * DAY;

/** Clocks that share a database differ by less. A stored time that is further ahead shows that ours has stepped back. */
export const CLOCK_SKEW = MINUTE;

/** Anything less likely than this did not happen by chance. */
export const TOO_UNLIKELY = 0.001;

/** Fewer failures in a row are no breakage. */
export const MIN_BREAKAGE_LENGTH = 4;
