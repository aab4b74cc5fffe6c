// A test that a collaborator has split from an issue's flake is kept apart by a rule, as if the configuration had one.

import type { Rule } from '../model/rule.js';
import { digest } from './digest.js';
import type { Fingerprint } from './fingerprint.js';
import { withoutTags } from './variants.js';

/** Names a test in a marker, where a log's own words must not stand. */
export const testDigest = (name: string): string => digest(withoutTags(name).toLowerCase());

export function splitRule(test: string): Rule {
  return { action: 'split', name: { source: test, test: (name) => testDigest(name) === test } };
}

/** Such a rule ends the keys of the fingerprints that it applies to. */
export const isOfSplitTest = ({ test, cause }: Fingerprint): boolean => (test ?? cause ?? '').endsWith(',"split"]');
