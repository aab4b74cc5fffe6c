import { Excerpt } from '../excerpt.js';
import type { Findings } from '../findings.js';
import { SUITE_NODE } from '../ginkgo/name.js';
import { secondsOf } from '../go/duration.js';
import { addCase, type Problem } from '../junit/case.js';
import type { Line } from './lines.js';

/** The name of the icon beside a failed test, and the test's duration, both of which are copied with it. */
const ICON = /(?<!\s)\s*expand_(?:less|more)(?:\s+(\d[\w.]*))?$/;
const DURATION = /^\d[\dhms.]{0,20}$/;
const GINKGO_NAME = new RegExp(`^(?:(.{0,300}?): )?(\\[(?:It|${SUITE_NODE})\\].*)`);
const MAX_TITLE = 2000;

/** Spyglass prints a `<failure>` as `{message type body}`. */
const GINKGO_BODY = / (failed|panicked|timedout|interrupted|aborted) (?=\[[A-Z]+\] |\S{1,300}\.go:\d+\n)/;
const OTHER_BODY = /^(?:Failed| Failure| Panic)? {1,2}/;
const SURE_OPENING = /^\{(?: (?:failed|panicked|timedout) |Failed {1,2}=== RUN)/;
const BODY_END = /^(?:```|open std(?:out|err))/;

/** A failure copied from the JUnit view of Prow's Spyglass. It is turned back into the test case that it shows. */
export class SpyglassPaste {
  private title = '';
  private open: { title: string; body: Excerpt } | null = null;

  constructor(private readonly findings: Findings) {}

  claim({ raw, text }: Line): boolean {
    if (this.open && (BODY_END.test(text) || hasIcon(text))) this.end();
    if (!this.open && text.startsWith('{') && this.opensFailure(text)) {
      this.open = { title: this.title, body: new Excerpt() };
    }
    if (this.open) {
      this.open.body.append(`${raw}\n`);
      if (text.endsWith('}') && /^\}$|^In \[.{1,600}\}$/.test(text) && this.isComplete(text)) this.end();
      return true;
    }
    if (text.length <= 20 && DURATION.test(text)) this.title = `${this.title.slice(-MAX_TITLE)} ${text}`;
    else if (text !== '' && !text.startsWith('```')) this.title = text;
    return false;
  }

  end(): void {
    if (!this.open) return;
    const [, duration = ''] = ICON.exec(this.open.title) ?? [];
    const title = this.open.title.replace(ICON, '').replace(/(?<!\s)\s+\d+(?:[hm]\d+){0,2}s$/, '');
    const [, className = '', name = title] = GINKGO_NAME.exec(title) ?? /^(.{0,300}?): (.*)/.exec(title) ?? [];
    const problem = problemOf(this.open.body.toString());
    this.open = null;
    this.title = '';
    addCase(this.findings, { name, className, seconds: secondsOf(duration), problems: [problem] });
  }

  private opensFailure(text: string): boolean {
    if (text.startsWith('{"') || this.title === '' || this.title.length > MAX_TITLE) return false;
    return hasIcon(this.title) || this.title.includes(': [It] ') || SURE_OPENING.test(text);
  }

  /** Dumps have closing braces of their own, above all when their indentation is lost. */
  private isComplete(text: string): boolean {
    return (
      text !== '}' || /\n\s*(?:In \[[^\n]*|--- FAIL: [^\n]*)\s*\}\n$/.test(this.open?.body.toString().slice(-700) ?? '')
    );
  }
}

function hasIcon(text: string): boolean {
  return text.length <= MAX_TITLE && text.includes('expand_') && ICON.test(text);
}

function problemOf(pasted: string): Problem {
  const trimmed = pasted.trim();
  const text = trimmed.slice(1, trimmed.endsWith('}') ? -1 : undefined);
  const ginkgo = GINKGO_BODY.exec(text.replace(/ (\w+)\n(?=\[[A-Z]+\] )/, ' $1 '));
  if (!ginkgo)
    return {
      tag: 'failure',
      type: /^ (Failure|Panic) /.exec(text)?.[1] ?? '',
      message: '',
      body: text.replace(OTHER_BODY, ''),
    };
  const body = text.slice(ginkgo.index + ginkgo[0].length);
  return { tag: 'failure', type: ginkgo[1] ?? '', message: text.slice(0, ginkgo.index), body };
}
