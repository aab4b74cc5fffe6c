import type { ResultCollector } from '../collector.js';
import { GinkgoConsole } from '../ginkgo/console.js';
import type { Fragment } from '../ginkgo/fragment.js';
import { GoConsole, TIMEOUT_PANIC } from '../go/console.js';
import { FailedSuiteList } from '../job/own-errors.js';
import type { Line } from './lines.js';

/** The output of Go test binaries: Go's own lines, around those of any Ginkgo suite that a test runs. */
export class TestConsole {
  readonly go: GoConsole;
  readonly ginkgo: GinkgoConsole;
  private readonly failedSuites: FailedSuiteList;

  constructor(collector: ResultCollector) {
    this.go = new GoConsole(collector);
    this.failedSuites = new FailedSuiteList(collector);
    this.ginkgo = new GinkgoConsole(collector, (state) => {
      this.go.noteGinkgoSuite(state);
      this.failedSuites.noteSuite(state);
    });
  }

  read(line: Line): void {
    if (!line.isLogEntry && line.text.startsWith(TIMEOUT_PANIC)) this.ginkgo.failRunningSpec(line.text);
    this.ginkgo.read(line);
    this.go.read(line);
    this.failedSuites.read(line);
  }

  /** A Markdown fence ends pasted output, unless a test printed it. */
  claimFence(line: Line, guess: () => Fragment['guess']): boolean {
    this.go.readFence(line);
    return this.ginkgo.claimFence(line, guess);
  }

  end(goPackage: string | null = null, hasFailed = false): void {
    this.ginkgo.end();
    this.go.end(goPackage, hasFailed);
  }
}
