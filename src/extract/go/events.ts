import type { ResultCollector } from '../collector.js';
import { numberField, textField } from '../json-fields.js';
import { TestConsole } from '../log/console.js';
import { type Line, LineSplitter } from '../log/lines.js';
import { GO_STATUSES } from './lines.js';

const EVENT_START = /^\{"(?:Time":"[^"]{1,50}","(?:Action|ImportPath)|Action|ImportPath)":/;
/** Events state these, and more surely. */
const FRAMING = /^\s{0,100}(?:--- (?:PASS|FAIL|SKIP): |(?:ok|FAIL)\s{1,10}\S+\s)/;
const MAX_OPEN_PACKAGES = 200;

type PackageStream = { lines: LineSplitter; console: TestConsole };

/** `go test -json`. Packages interleave, so each one's output goes to a console reader of its own. */
export class GoEvents {
  private readonly packages = new Map<string, PackageStream>();

  constructor(
    private readonly collector: ResultCollector,
    private readonly onOutput: (line: Line) => void,
  ) {}

  claim({ text }: Line): boolean {
    if (!EVENT_START.test(text)) return false;
    let event: unknown;
    try {
      event = JSON.parse(text);
    } catch {
      this.collector.warnOfLoss('has an event of `go test -json` that is cut off or malformed');
      return true;
    }
    this.collector.hasTestOutput = true;
    this.read(event);
    return true;
  }

  end(): void {
    for (const name of [...this.packages.keys()]) this.endPackage(name);
  }

  private read(event: unknown): void {
    const [action, name, test] = [textField(event, 'Action'), textField(event, 'Package'), textField(event, 'Test')];
    const { lines, console } = this.streamOf(name);
    const status = GO_STATUSES[action.toUpperCase()];
    if (status && test === '') this.endPackage(name, status === 'failed');
    else if (status) {
      lines.end();
      console.go.finish(test, status, numberField(event, 'Elapsed'));
    } else if (action.endsWith('output') && !test.startsWith('Benchmark')) {
      console.go.switchTo(test);
      lines.write(textField(event, 'Output'));
    }
  }

  private streamOf(name: string): PackageStream {
    const known = this.packages.get(name);
    if (known) return known;
    const [oldest] = this.packages.keys();
    if (oldest !== undefined && this.packages.size >= MAX_OPEN_PACKAGES) this.endPackage(oldest);
    const console = new TestConsole(this.collector);
    const lines = new LineSplitter((line) => {
      this.onOutput(line);
      if (!FRAMING.test(line.raw)) console.read(line);
    });
    this.packages.set(name, { lines, console });
    return { lines, console };
  }

  private endPackage(name: string, hasFailed = false): void {
    const stream = this.packages.get(name);
    this.packages.delete(name);
    stream?.lines.end();
    stream?.console.end(name || null, hasFailed);
  }
}
