import { Excerpt } from '../excerpt.js';
import type { Findings } from '../findings.js';
import { SUITE_NODE } from '../ginkgo/name.js';
import { secondsOf } from '../go/duration.js';
import { addCase, type Problem } from '../junit/case.js';
import type { Line } from './lines.js';

/** The name of the icon beside a failed test, and the test's duration, both of which are copied with it. */
const ICON = /expand_(?:less|more)(?:\s{1,10}\d[\w.]{0,20})?$/;
const TITLE_END = /(?:expand_(?:less|more)\s{0,10})?(?<=^|\s)(\d[\dhm.]{0,20}s)?$|expand_(?:less|more)$/;
const TITLE_REST = /^(?:expand_less|\d[\dhm.]{0,20}s$)/;
const GINKGO_TITLE = new RegExp(`^(?:(.{0,300}?)(?:: |\\.))?(\\[(?:It|${SUITE_NODE})\\].*)`);
const OTHER_TITLE = /^(.{0,300}?): (.*)/;
const MAX_TITLE = 2000;

/** Spyglass prints a `<failure>` as `{message type body}`. */
const GINKGO_BODY = /\s(failed|panicked|timedout|interrupted|aborted)\s(?=\[[A-Z]{6,11}\] |\S{1,300}\.go:\d+\n)/;
const OTHER_BODY = /^(?:Failed| (Failure|Panic))? {1,2}/;
const SURE_OPENING = /^\{(?: (?:failed|panicked|timedout) \[|Failed {1,2}=== RUN)/;
const BODY_END = /^(?:```|open std(?:out|err)|• \[|Summarizing \d)/;
const LAST_OF_BODY = /^(?:In \[|--- FAIL: )/;

/** A failure copied from the JUnit view of Prow's Spyglass. It is turned back into the test case that it shows. */
export class SpyglassPaste {
  /** The last line that could be a title. */
  private title = '';
  private previous = '';
  private body: Excerpt | null = null;

  constructor(private readonly findings: Findings) {}

  claim({ raw, text, isLogEntry }: Line): boolean {
    if (isLogEntry && !this.body) {
      this.title = '';
      return false;
    }
    if (this.body && (BODY_END.test(text) || hasIcon(text))) this.end();
    if (!this.body && text.startsWith('{') && this.opensFailure(text)) this.body = new Excerpt();
    const { body, previous } = this;
    if (text !== '') this.previous = text;
    if (!body) {
      if (text.length <= 30 && TITLE_REST.test(text)) this.title = `${this.title.slice(-MAX_TITLE)} ${text}`;
      else if (text !== '' && !text.startsWith('```')) this.title = text;
      return false;
    }
    body.append(`${raw}\n`);
    // Dumps have closing braces of their own.
    if (text.endsWith('}') && LAST_OF_BODY.test(text === '}' ? previous : text)) this.end();
    return true;
  }

  end(): void {
    if (!this.body) return;
    const problem = problemOf(this.body.toString());
    const printed = isTitle(this.title) ? this.title : (/^=== RUN +(\S+)/.exec(problem.body.trimStart())?.[1] ?? '');
    const ending = TITLE_END.exec(printed);
    const title = printed.slice(0, ending?.index).trim();
    const [, className = '', name = title] = GINKGO_TITLE.exec(title) ?? OTHER_TITLE.exec(title) ?? [];
    this.body = null;
    this.title = '';
    if (name === '' && problem.type === '') return;
    addCase(this.findings, { name, className, seconds: secondsOf(ending?.[1] ?? ''), problems: [problem] });
  }

  private opensFailure(text: string): boolean {
    if (text.startsWith('{"') || text.length < 3) return false;
    return (
      isTitle(this.title) || SURE_OPENING.test(text) || (this.previous.startsWith('```') && /^\{[A-Z]\w* /.test(text))
    );
  }
}

function hasIcon(text: string): boolean {
  return text.length <= MAX_TITLE && text.includes('expand_') && ICON.test(text);
}

/** Ginkgo's own lines name nodes too, but with a location. */
function isTitle(text: string): boolean {
  return hasIcon(text) || (text.length <= MAX_TITLE && GINKGO_TITLE.test(text) && !text.includes('.go:'));
}

function problemOf(pasted: string): Problem {
  const trimmed = pasted.trim();
  const text = trimmed.slice(1, trimmed.endsWith('}') ? -1 : undefined);
  const ginkgo = GINKGO_BODY.exec(text);
  if (ginkgo) {
    const body = text.slice(ginkgo.index + ginkgo[0].length);
    return { tag: 'failure', type: ginkgo[1] ?? '', message: text.slice(0, ginkgo.index), body };
  }
  const [opening = '', type = ''] = OTHER_BODY.exec(text) ?? [];
  return { tag: 'failure', type, message: '', body: text.slice(opening.length) };
}
