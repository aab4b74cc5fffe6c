import type { Config } from '../config/config.js';
import { digest } from '../group/digest.js';

/** Changes whenever the configuration might own a run that it did not own before. */
export function scopeOf({ repos }: Config): string {
  return digest(
    JSON.stringify(
      repos.map(
        ({ issues: _issues, rules: _rules, quarantineRules: _skips, junit: _junit, ...ownership }) => ownership,
      ),
    ),
  );
}
