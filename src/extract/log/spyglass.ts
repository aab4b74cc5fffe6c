import type { ResultCollector } from '../collector.js';
import { addCase, type Problem } from '../junit/case.js';
import { ginkgoFailureIn } from '../junit/ginkgo-case.js';
import type { Failure } from '../test-result.js';
import { TextEnds } from '../text-ends.js';
import type { Line } from './lines.js';
import { rebreak } from './rebreak.js';
import { hasIcon, type TitleFinder } from './spyglass-title.js';

/** Spyglass prints a `<failure>` as `{message type body}`. */
const GINKGO_BODY = /(?:^|\s)(failed|panicked|timedout|interrupted|aborted)\s(?=\[[A-Z]{6,11}\] |\S{1,300}\.go:\d+\n)/;
const OTHER_BODY = /^(?:Failed| (Failure|Panic))? {1,2}/;
const SURE_OPENING = /^(?:\{ ?(?:failed|panicked|timedout) \[|failed \[FAILED\] |\{Failed {1,2}=== RUN)/;
/** Where the message ends and its body, which repeats it, begins. */
const SEAM = / (?:failed \[FAILED|panicked \[PANICKED|timedout \[TIMEDOUT)\] /;
const MAX_PASTED_RESULTS = 10;
const BODY_END = /^(?:```|open std(?:out|err)|• \[|Summarizing \d)/;
const LAST_OF_BODY = /^(?:In \[|--- FAIL: )/;

/** A failure copied from the JUnit view of Prow's Spyglass. It is turned back into the test case that it shows. */
export class SpyglassPaste {
  private previous = '';
  /** With no title or fence above it, only the seam further down shows that a brace opened a failure. */
  private hasOpenBrace = false;
  private body: TextEnds | null = null;

  constructor(
    private readonly collector: ResultCollector,
    private readonly title: TitleFinder,
    private readonly onUntitled: (failure: Failure) => void,
  ) {}

  get isBusy(): boolean {
    return this.body !== null;
  }

  claim({ raw, text, isLogEntry }: Line): boolean {
    if (isLogEntry && !this.body) {
      this.title.skip();
      return false;
    }
    if (this.body && (BODY_END.test(text) || hasIcon(text))) this.end();
    if (!this.body && this.opensFailure(text)) this.body = new TextEnds();
    const { body, previous } = this;
    if (text !== '') this.previous = text;
    if (!body) {
      this.title.read(text);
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
    this.body = null;
    this.hasOpenBrace = false;
    const [, goTest] = /^=== RUN +(\S+)/.exec(problem.body.trimStart()) ?? [];
    if (this.title.isRightAbove) addCase(this.collector, { ...this.title.take(), problems: [problem] });
    else if (goTest) addCase(this.collector, { name: goTest, className: '', seconds: null, problems: [problem] });
    else if (problem.body.startsWith('[')) this.onUntitled(ginkgoFailureIn(problem));
  }

  private opensFailure(text: string): boolean {
    if (text.startsWith('{"') || text.length < 3) return false;
    // A log, which names its passes long before this, may quote such text.
    if (this.collector.results.length < MAX_PASTED_RESULTS) {
      this.hasOpenBrace ||= text.includes('{');
      if (this.hasOpenBrace && SEAM.test(text)) return true;
    }
    if (!text.startsWith('{')) return text.startsWith('failed [') && SURE_OPENING.test(text);
    return (
      this.title.isRightAbove ||
      SURE_OPENING.test(text) ||
      (this.previous.startsWith('```') && /^\{[A-Z]\w*(?: |$)/.test(text))
    );
  }
}

function problemOf(pasted: string): Problem {
  const trimmed = pasted.trim();
  const text = trimmed.slice(trimmed.startsWith('{') ? 1 : 0, trimmed.endsWith('}') ? -1 : undefined);
  const ginkgo = GINKGO_BODY.exec(text);
  if (ginkgo) {
    const told = text.slice(ginkgo.index + ginkgo[0].length);
    const body = told.includes('\n') ? told : rebreak(told).join('\n');
    return { tag: 'failure', type: ginkgo[1] ?? '', message: text.slice(0, ginkgo.index), body };
  }
  const [opening = '', type = ''] = OTHER_BODY.exec(text) ?? [];
  return { tag: 'failure', type, message: '', body: text.slice(opening.length) };
}
