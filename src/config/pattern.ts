import { RE2JS } from 're2js';
import { describeError, InputError } from '../model/errors.js';
import type { Pattern } from '../model/rule.js';

/** A JavaScript regular expression that runs in linear time, since whoever opens a PR or pastes a log chooses its input. */
export function compilePattern(text: string): Pattern {
  const { source } = new RegExp(text);
  try {
    const linear = RE2JS.compile(RE2JS.translateRegExp(source), RE2JS.LOOKBEHINDS);
    return { source, test: (subject) => linear.test(subject) };
  } catch (error) {
    throw new InputError(`${describeError(error)}. A pattern may have no lookahead and no backreference.`);
  }
}
