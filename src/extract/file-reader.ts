import { plainText, storable } from './clean-text.js';
import { ResultCollector } from './collector.js';
import { foldAttempts } from './fold.js';
import { withConcurrentSpecs } from './ginkgo/concurrency.js';
import { MAX_NAME, Refusal } from './limits.js';
import { LogReader } from './log/reader.js';
import type * as ReportReaders from './report-readers.js';
import type { FileResults, TextReader } from './test-result.js';

/** Text is read in pieces small enough to die young on the heap. */
export const PIECE = 8 * 1024;

/** How much of a file tells its format. */
const OPENING = 2048;

/** A title, a code fence or the rest of a cut-off line may come first. */
const JUNIT = /^(?:[^\n]*\n){0,4}\s*(?:<\?xml\b|<!DOCTYPE (?!html)|(?:<!--[^>]*>\s*)?<test(?:suites?|case)[\s>/])/;
const GINKGO_REPORT = /^((?:[^\n]*\n){0,4}?\s*)\[\s*\{\s*"(?:Suite[A-Z]\w+|SpecReports|PreRunStats|EndTime)":/;

/** Nothing, or how a bucket, a web server or a JSON API refuses a download. */
const BLANK = /^\s*(?:$|(?:<\?xml[^>]*>\s*)?<(?:Error|html|!DOCTYPE html)[\s>]|\{\s*"(?:error|message)":)/i;

/** What is left of bytes that are not text. */
const UNREADABLE = /[\ufffd\0]/;

/** Reads one file's text with the reader that its opening calls for. */
export class FileReader {
  private readonly collector = new ResultCollector();
  private format: FileResults['format'] = 'log';
  private reader: TextReader | null = null;
  private opening = '';
  private opensUnreadably = false;
  private opensBlank = false;
  private refusal: string | null = null;

  constructor(
    private readonly name: string,
    public reportReaders?: typeof ReportReaders,
  ) {}

  /** Whether `reportReaders` must be set before this text is written. */
  needsReportReaders(next: string): boolean {
    if (this.reader || this.reportReaders) return false;
    const opening = (this.opening + next).slice(0, OPENING);
    return JUNIT.test(opening) || GINKGO_REPORT.test(opening);
  }

  /** Throws a `Refusal` when the file should be read no further. */
  write(text: string): void {
    if (this.reader) {
      this.reader.write(text);
      return;
    }
    this.opening += text;
    if (this.opening.length >= OPENING) this.begin();
  }

  warnOfLoss(warning: string): void {
    this.collector.warnOfLoss(warning);
  }

  /** Takes a `Refusal` as this file's end, and throws anything else on. */
  refuse(error: unknown): void {
    if (!(error instanceof Refusal)) throw error;
    this.refusal ??= error.message;
  }

  end(): FileResults {
    try {
      if (this.refusal === null) (this.reader ?? this.begin()).end();
    } catch (error) {
      this.refuse(error);
    }
    const name = storable(this.name, MAX_NAME);
    const { results, totals, unnamed, nameless, diagnosis, hasTestOutput, warnings } = this.collector;
    // Tests print stray bytes, which must not cost a log its results.
    if (this.opensUnreadably && this.format === 'log' && !hasTestOutput && !diagnosis?.provesFailure)
      this.refusal ??= 'it is not UTF-8 text; save it as UTF-8';
    const problems = this.refusal === null ? [...warnings] : [`was refused: ${this.refusal}`];
    return {
      name,
      format: this.format,
      results: foldAttempts(withConcurrentSpecs(results)),
      totals,
      unnamed,
      nameless,
      diagnosis,
      ownErrors: this.collector.ownErrors,
      lacksCloudResources: this.collector.lacksCloudResources ?? false,
      hasTestOutput,
      isRefused: this.refusal !== null,
      isIncomplete: this.refusal !== null || this.collector.isIncomplete,
      isBlank: this.opensBlank && !hasTestOutput && !diagnosis?.provesFailure,
      unfinished: this.collector.unfinished,
      miscounts: this.collector.miscounts,
      warnings: problems.map((problem) => `${name} ${problem}.`),
    };
  }

  private begin(): TextReader {
    const text = this.opening;
    const opening = text.slice(0, OPENING);
    this.opensUnreadably = UNREADABLE.test(plainText(opening));
    this.opensBlank = BLANK.test(opening);
    const [, beforeReport] = GINKGO_REPORT.exec(opening) ?? [];
    if (this.reportReaders && JUNIT.test(opening)) {
      this.format = 'junit';
      this.reader = new this.reportReaders.JUnitReader(this.collector, this.name);
    } else if (this.reportReaders && beforeReport !== undefined) {
      this.format = 'ginkgo-report';
      this.reader = new this.reportReaders.GinkgoReportReader(this.collector);
    } else this.reader = new LogReader(this.collector);
    this.opening = '';
    this.reader.write(text.slice(beforeReport?.length));
    return this.reader;
  }
}
