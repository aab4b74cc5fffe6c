import type { Fragment } from '../ginkgo/fragment.js';
import { parseTitle, SUITE_NODE } from '../ginkgo/name.js';
import { secondsOf } from '../go/duration.js';
import type { JUnitCase } from '../junit/case.js';

/** The name of the icon beside a failed test, and the test's duration, both of which are copied with it. */
const ICON = /expand_(?:less|more)(?:[\s|]{1,10}\d[\w.]{0,20})?$/;
const TITLE_END = /(?:expand_(?:less|more)[\s|]{0,10})?(?<=^|\s)(\d[\dhm.]{0,20}s)?$|expand_(?:less|more)[\s|]{0,10}$/;
const TITLE_REST = /^(?:expand_less|\d[\dhm.]{0,20}s$)/;
/** Spyglass lists each run of a test under its title, and GitHub turns a pasted row into a table. */
const BELOW_TITLE = /^(?:Run #\d+: |-{2,3} \| --|```)/;
const GINKGO_TITLE = new RegExp(`^(?:(.{0,300}?)(?:: |\\.))?(\\[(?:It|${SUITE_NODE})\\].*)`);
const OTHER_TITLE = /^(.{0,300}?): (.*)/;
const MAX_TITLE = 2000;

/** The question with which the flake templates of Kubernetes and its subprojects ask for the name. */
const QUESTION = /^[#* ]{0,8}Which test\S{0,15} (?:is|are) (?:flak|fail)ing\b/i;
/** Words before a marker that make the line a sentence, a heading or one of Ginkgo's own. */
const NOT_A_CONTAINER = /[:#]|flak|fail|\b(?:in|Enter|Exit)$/i;
const LIST_MARK = /^(?:[-*]|#{1,6}|\d{1,2}\.) /;
const LINK = /^\[(.+)\]\(https?:\S+\)$/;
const TRAILING_URL = /[\s:,-]{1,5}\(?https?:\/\/\S+$/;

type Title = Pick<JUnitCase, 'name' | 'className' | 'seconds'>;

/** Looks out for the name of a pasted failure: the line above it, or else one in the prose of the issue around it. */
export class TitleFinder {
  private above = '';
  private inProse = '';
  /** The lines since the template's question. Only an answer of one line is a name. */
  private answer: string[] | null = null;

  get isRightAbove(): boolean {
    return isTitle(this.above);
  }

  read(text: string): void {
    if (text === '' || BELOW_TITLE.test(text)) return;
    if (text.length <= 30 && TITLE_REST.test(text)) {
      this.above = `${this.above.slice(-MAX_TITLE)} ${text}`;
      return;
    }
    this.above = text;
    if (text.length > MAX_TITLE) return;
    if (this.answer) this.readAnswer(this.answer, text);
    if (text.includes('[It] ') && !text.includes('.go:') && namesSpec(withoutMarkup(text))) this.inProse = text;
    else if (text.includes('Which test') && QUESTION.test(text)) this.answer = [];
  }

  /** Notes a line that cannot be a title. */
  skip(): void {
    this.above = '';
  }

  /** The title right above. Like one in the prose, it names one failure only. */
  take(): Title {
    const title = splitTitle(withoutMarkup(this.above));
    this.above = '';
    this.inProse = '';
    return title;
  }

  takeFromProse(): Fragment['guess'] {
    const text = withoutMarkup(this.inProse);
    this.inProse = '';
    if (text === '') return undefined;
    const { name } = isTitle(text) ? splitTitle(text) : { name: text };
    return parseTitle([name], { hasLabels: true, isMarked: true });
  }

  private readAnswer(answer: string[], text: string): void {
    const isNextQuestion = /^(?:\*\*|##)/.test(text);
    if (!isNextQuestion && answer.push(text) === 1) return;
    this.answer = null;
    const [name = ''] = answer;
    if (answer.length === 1 && /^(?:\S+ ){2}/.test(name) && !/https?:|\.go\b/.test(withoutMarkup(name)))
      this.inProse = name;
  }
}

/** As JUnit has it, `Suite: [It] Cart pays`, or as the console does, `Cart [It] pays`. */
function namesSpec(text: string): boolean {
  return isTitle(text) || !NOT_A_CONTAINER.test(text.slice(0, text.indexOf(' [It] ')));
}

export function hasIcon(text: string): boolean {
  return text.length <= MAX_TITLE && text.includes('expand_') && ICON.test(text);
}

/** Ginkgo's own lines name nodes too, but with a location. */
function isTitle(text: string): boolean {
  return hasIcon(text) || (text.length <= MAX_TITLE && GINKGO_TITLE.test(text) && !text.includes('.go:'));
}

function splitTitle(printed: string): Title {
  const ending = TITLE_END.exec(printed);
  const title = printed.slice(0, ending?.index).trim();
  const [, className = '', name = title] = GINKGO_TITLE.exec(title) ?? OTHER_TITLE.exec(title) ?? [];
  return { name, className, seconds: secondsOf(ending?.[1] ?? '') };
}

/** People set a title off in a list, a link, quotes or backticks, often in the middle of a sentence. */
function withoutMarkup(line: string): string {
  const text = line.replace(LIST_MARK, '');
  const marker = Math.max(text.indexOf('[It] '), 1);
  for (const quote of ['`', '"', '**']) {
    const before = text.slice(0, marker + quote.length - 1).split(quote);
    const start = text.lastIndexOf(quote, marker - 1) + quote.length;
    // A name may hold quotes of its own.
    const end = text.lastIndexOf(quote);
    if (before.length % 2 === 0 && end > marker) return text.slice(start, end).trim();
  }
  return LINK.exec(text)?.[1] ?? text.replace(TRAILING_URL, '');
}
