import { JSONParser, TokenType } from '@streamparser/json';
import { cleanName, type ResultCollector } from '../collector.js';
import { field } from '../json-fields.js';
import { MAX_SPEC_REPORT, Refusal } from '../limits.js';
import type { TextReader } from '../test-result.js';
import { type ReportedSuite, resultOfSpec } from './report-spec.js';
import { ShortStrings } from './short-strings.js';

const PATHS = ['SuiteDescription', 'SuiteSucceeded', 'SpecialSuiteFailureReasons', 'SuiteConfig', 'SpecReports.*'];
const SUITE_DEPTH = 2;
const MAX_DEPTH = 50;

const unnamedSuite = (): ReportedSuite => ({ name: null, isParallel: false, isDryRun: false });

/** Ginkgo's `--json-report`: an array of suites, read one spec at a time. */
export class GinkgoReportReader implements TextReader {
  private readonly strings = new ShortStrings();
  private readonly parser = new JSONParser({ paths: PATHS.map((path) => `$.*.${path}`), keepStack: false });
  private suite = unnamedSuite();
  private firstResult = 0;
  /** Set if the suite failed, and empty if the report does not say why. */
  private failureReason: string | null = null;
  private unfinishedLength = 0;
  private depth = 0;
  private isBroken = false;

  constructor(private readonly collector: ResultCollector) {
    collector.hasTestOutput = true;
    this.parser.onValue = ({ key, value }) => this.read(key, value);
    this.parser.onToken = ({ token }) => this.countDepth(token);
    this.parser.onError = (error) => {
      if (error instanceof Refusal) throw error;
      this.isBroken = true;
    };
  }

  write(text: string): void {
    if (this.isBroken) return;
    const json = this.strings.shorten(text);
    this.unfinishedLength += json.length;
    if (this.unfinishedLength > MAX_SPEC_REPORT) {
      throw new Refusal(`the report of one spec is larger than ${MAX_SPEC_REPORT / 2 ** 20} MiB without its logs`);
    }
    this.parser.write(json);
  }

  end(): void {
    this.endSuite();
    if (this.depth > 0) this.collector.warnOfLoss('is JSON that is cut off or malformed, so results may be missing');
  }

  private countDepth(token: TokenType): void {
    if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) this.depth += 1;
    if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) this.depth -= 1;
    if (this.depth > MAX_DEPTH) throw new Refusal(`its JSON is nested more than ${MAX_DEPTH} deep`);
    if (token === TokenType.LEFT_BRACE && this.depth === SUITE_DEPTH) this.endSuite();
  }

  private endSuite(): void {
    if (this.failureReason !== null) this.collector.addFailedSuite(this.failureReason, this.firstResult);
    this.failureReason = null;
    this.suite = unnamedSuite();
    this.firstResult = this.collector.results.length;
  }

  /** A tool that sorts keys puts the name after the specs. */
  private nameSuite(name: string): void {
    if (this.suite.name !== null) return;
    this.suite.name = cleanName(name) || null;
    for (const result of this.collector.results.slice(this.firstResult)) result.suite = this.suite.name;
  }

  private read(key: unknown, value: unknown): void {
    this.unfinishedLength = 0;
    if (key === 'SuiteDescription') this.nameSuite(typeof value === 'string' ? value : '');
    else if (key === 'SuiteSucceeded') {
      if (value === false) this.failureReason ??= '';
    } else if (key === 'SpecialSuiteFailureReasons') {
      const reasons = (Array.isArray(value) ? value : []).filter((reason) => typeof reason === 'string');
      if (reasons.length > 0) this.failureReason = reasons.join(', ');
    } else if (key === 'SuiteConfig') {
      this.suite.isParallel = field(value, 'ParallelTotal') !== 1;
      this.suite.isDryRun = field(value, 'DryRun') === true;
    } else {
      const result = resultOfSpec(value, this.suite);
      if (result) this.collector.add(result);
      else this.collector.warnOfLoss("has specs whose state is none of Ginkgo's, which are left out");
    }
  }
}
