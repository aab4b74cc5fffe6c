import { escapeRegex } from '../model/escape-regex.js';
import type { Instant } from '../model/time.js';
import { byTime, type Entry, entryAt, timeAt } from './entry.js';
import { eventsIn } from './formats/events.js';
import { stampOf, timeOf } from './formats/index.js';
import { familyOf, mentions } from './names.js';
import type { Page } from './pages.js';
import { Sample } from './sample.js';
import { RACE, signalsOf } from './signals.js';
import { type LogFile, namespaceOf, type Source } from './sources.js';
import type { SpecRun } from './spec-runs.js';
import { LOOK_AHEAD, LOOK_BACK, type Target } from './target.js';

/** A line that matters whichever objects it names. A race report comes with the lines below it. */
export type Signal = Entry & { below: Entry[] };

/** What one log holds for one failure. Each list is in the order of time. */
export type Excerpt = {
  source: Source;
  /** Its first and last dated lines. */
  first: Entry | null;
  last: Entry | null;
  /** On the spec's objects, or printed by the spec or its pods. */
  own: Entry[];
  /** On other specs' objects, up to the failure. */
  others: Entry[];
  signals: Signal[];
  /** The last lines before the failure, whatever they say. */
  tail: Entry[];
};

type TargetState = { target: Target; ids: Set<string>; excerpts: Map<string, Excerpt> };
/** One file's lines for one failure. */
type FileLines = TargetState & Record<'before' | 'after' | 'others', Sample> & { isOwnPod: boolean; lastPages: Page[] };

/** A node's logs often name only a pod's UID, or the id of its sandbox or container. */
const ID = /(?:podUID="|"ID":"|[Uu]id:|"Data":"|containerID="(?:[\w-]+:\/\/)?| id \\")([0-9a-f-]{13})[0-9a-f-]{19}/g;
const MAX_IDS = 40;
const MAX_SIGNALS = 300;
/** Lines that only count skipped specs. */
const BETWEEN_SPECS = 4;
const TAIL_LINES = 30;
const BELOW_A_RACE = 60;
/** Characters kept of all logs together. */
const MAX_KEPT = 16_000_000;

/** Keeps, of logs of any size, the few lines that can bear on the failures. */
export class Collector {
  private readonly states: TargetState[];
  /** What the namespaces of the suite's specs begin with. */
  private readonly families: string[];
  private kept = 0;

  constructor(
    targets: Target[],
    private readonly specs: SpecRun[],
    private readonly near: Instant,
  ) {
    this.states = targets.map((target) => ({ target, ids: new Set(), excerpts: new Map() }));
    const all = [...new Set([...targets, ...specs].flatMap(({ namespaces }) => namespaces.map(familyOf)))];
    this.families = all
      .filter((family) => !all.some((other) => other !== family && family.startsWith(other)))
      .slice(0, 30);
  }

  get isFull(): boolean {
    return this.kept > MAX_KEPT;
  }

  excerptsOf(target: Target): Excerpt[] {
    return [...(this.states.find((state) => state.target === target)?.excerpts.values() ?? [])];
  }

  async readLog(file: LogFile, pages: AsyncIterable<Page>): Promise<void> {
    const scan = new Scan(file, this.states, this.families, this.near);
    try {
      if (file.source.role === 'events') for await (const entry of eventsIn(file.name, pages)) scan.readEntry(entry);
      else {
        const far = this.farLines(file);
        for await (const page of pages) {
          const end = page.firstLine + page.length;
          if (!far.some(([from, to]) => from <= page.firstLine && end <= to)) scan.read(page);
        }
      }
    } finally {
      this.kept += scan.end();
    }
  }

  /** A build log is not in the order of time. These stretches of its lines are of specs that ran far from every failure. */
  private farLines({ name }: LogFile): [from: number, to: number][] {
    const stretches: [number, number][] = [];
    let isOpen = false;
    for (const { output, start, end } of this.specs) {
      if (output?.file !== name) continue;
      const isFar = this.states.every(
        ({ target }) => end < target.start - LOOK_BACK || start > target.failedAt + LOOK_AHEAD,
      );
      const last = stretches.at(-1);
      if (isFar && isOpen && last && output.firstLine - last[1] <= BETWEEN_SPECS) last[1] = output.lastLine;
      else if (isFar) stretches.push([output.firstLine, output.lastLine]);
      isOpen = isFar;
    }
    return stretches;
  }
}

/** One pass over one file. */
class Scan {
  private readonly perTarget: FileLines[];
  private readonly signals: Signal[] = [];
  private readonly signal: RegExp | null;
  private readonly foreign: RegExp | null;
  /** Whether its lines are in the order of time, so that a page far from every failure can be passed over. */
  private readonly isDated: boolean;
  private readonly isOfNode: boolean;
  private needles: RegExp;
  private first: Entry | null = null;
  private lastPage: Page | null = null;
  /** A signal whose lines below are still to come. */
  private open: Signal | null = null;

  constructor(
    private readonly file: LogFile,
    states: TargetState[],
    private readonly families: string[],
    private readonly near: Instant,
  ) {
    const { role, pod, uid } = file.source;
    this.perTarget = states.map((state) => {
      const isOwnPod = pod !== undefined && state.target.namespaces.includes(namespaceOf(pod));
      if (isOwnPod && uid) state.ids.add(uid.slice(0, 13));
      const [before, after, others] = [new Sample(300, 700), new Sample(400, 0), new Sample(0, 1000)];
      return { ...state, isOwnPod, before, after, others, lastPages: [] };
    });
    this.isDated = role !== 'output' && role !== 'race';
    this.isOfNode = role === 'node' || role === 'runtime';
    this.signal = anyOf(signalsOf(role));
    this.foreign = this.isOfNode || role === 'events' ? null : anyOf(families.map(escapeRegex));
    this.needles = this.needlesNow();
  }

  read(page: Page): void {
    const from = this.firstDated(page);
    const to = timeAt(page, page.length - 1, this.near);
    if (from >= 0) {
      this.first ??= entryAt(this.file.name, page, from, this.near);
      this.lastPage = page;
    }
    const start = from < 0 ? Number.NaN : timeAt(page, from, this.near);
    let isNear = !this.isDated || !(start <= to);
    let isAllOwn = false;
    for (const lines of this.perTarget) {
      const { target } = lines;
      if (start <= target.failedAt) lines.lastPages = [...lines.lastPages.slice(-1), page];
      isNear ||= to >= target.start - LOOK_BACK && start <= target.failedAt + LOOK_AHEAD;
      isAllOwn ||= lines.isOwnPod || this.isOutputOf(target, page.firstLine, page.firstLine + page.length);
    }
    this.fillBelow(page, 0);
    if (!isNear) return;
    const next = (index: number): number => (isAllOwn ? index : page.find(this.needles, index));
    for (let index = next(0); index < page.length; index = next(index + 1)) {
      const at = index;
      const raw = page.raw(at);
      const time = timeOf(this.isDated ? raw : page.line(at), this.near);
      const entry = (): Entry => entryAt(this.file.name, page, at, this.near);
      const isSignal = this.sort(raw, time ?? Number.NaN, page.firstLine + at, entry);
      if (isSignal) this.fillBelow(page, at + 1);
    }
    this.turnPage();
  }

  readEntry(entry: Entry): void {
    this.sort(entry.says, entry.time, entry.line, () => entry);
    this.turnPage();
  }

  private turnPage(): void {
    for (const { before, others } of this.perTarget) for (const sample of [before, others]) sample.turnPage();
  }

  /** Files a line under each failure that it bears on. True if it opens a race report. */
  private sort(text: string, time: Instant, line: number, entry: () => Entry): boolean {
    let isInAWindow = !this.isDated || Number.isNaN(time);
    for (const lines of this.perTarget) {
      const { target } = lines;
      if (!(time >= target.start - LOOK_BACK && time <= target.failedAt + LOOK_AHEAD)) continue;
      isInAWindow = true;
      const isOwn = lines.isOwnPod || this.isAbout(lines, text);
      const isForeign = !isOwn && this.foreign?.test(text) === true;
      const isQuoted = !isOwn && !this.isOfNode && target.quoted.some((name) => text.includes(`"${name}"`));
      if (isForeign) {
        if (time <= target.failedAt) lines.others.add(entry);
      } else if (isOwn || (isQuoted && time >= target.start) || this.isOutputOf(target, line, line)) {
        (time <= target.failedAt ? lines.before : lines.after).add(entry);
        if (isOwn && this.isOfNode) this.learnIds(lines, text);
      }
    }
    if (!isInAWindow || this.signals.length >= MAX_SIGNALS || !this.signal?.test(text)) return false;
    const signal = { ...entry(), below: [] };
    if (this.signals.push(signal) === MAX_SIGNALS) this.needles = this.needlesNow();
    if (RACE.test(signal.says)) this.open = signal;
    return this.open === signal;
  }

  /** Adds what was kept to each failure's excerpt of this log, and returns its size. */
  end(): number {
    const { source } = this.file;
    const last = this.lastPage && this.datedLines([this.lastPage], Number.POSITIVE_INFINITY, 1)[0];
    let size = sizeOf(this.signals);
    for (const lines of this.perTarget) {
      const own = [...lines.before.entries(), ...lines.after.entries()];
      const others = lines.others.entries();
      const tail = source.role === 'output' ? [] : this.datedLines(lines.lastPages, lines.target.failedAt, TAIL_LINES);
      size += sizeOf(own) + sizeOf(others) + sizeOf(tail);
      const known = lines.excerpts.get(source.id);
      const ends = [known?.first, known?.last, this.first, last].flatMap((entry) => entry ?? []).sort(byTime);
      lines.excerpts.set(source.id, {
        source,
        first: ends[0] ?? null,
        last: ends.at(-1) ?? null,
        own: [...(known?.own ?? []), ...own].sort(byTime),
        others: [...(known?.others ?? []), ...others].sort(byTime),
        signals: [...(known?.signals ?? []), ...this.signals],
        tail: [...(known?.tail ?? []), ...tail].sort(byTime).slice(-TAIL_LINES),
      });
    }
    return size;
  }

  private isAbout({ target, ids }: FileLines, text: string): boolean {
    for (const name of target.namespaces) if (mentions(text, name)) return true;
    if (this.isOfNode) {
      for (const id of ids) if (text.includes(id)) return true;
      return false;
    }
    // Another spec's object may name one of this spec's, and stays the other's.
    return target.generated.some((name) => mentions(text, name)) && !this.foreign?.test(text);
  }

  private isOutputOf({ spec }: Target, firstLine: number, lastLine: number): boolean {
    const output = spec?.output;
    return output?.file === this.file.name && output.firstLine <= lastLine && output.lastLine >= firstLine;
  }

  private learnIds({ ids }: FileLines, text: string): void {
    const known = ids.size;
    for (const [, id = ''] of known < MAX_IDS ? text.matchAll(ID) : []) ids.add(id);
    if (ids.size > known) this.needles = this.needlesNow();
  }

  private needlesNow(): RegExp {
    const names = this.perTarget.flatMap(({ target: { namespaces, generated, quoted }, ids }) =>
      this.isOfNode ? [...namespaces, ...ids] : [...this.families, ...generated, ...quoted.map((name) => `"${name}"`)],
    );
    const signals = this.signals.length < MAX_SIGNALS ? signalsOf(this.file.source.role) : [];
    return new RegExp([...new Set(names.map(escapeRegex)), ...signals].join('|') || '(?!)', 'g');
  }

  private fillBelow(page: Page, from: number): void {
    for (let index = from; this.open && index < page.length; index++) {
      const entry = entryAt(this.file.name, page, index, this.near);
      if (this.open.below.push(entry) >= BELOW_A_RACE || /^={18}$/.test(entry.says)) this.open = null;
    }
  }

  private firstDated(page: Page): number {
    for (let index = 0; index < page.length; index++) if (stampOf(page.raw(index), this.near)) return index;
    return -1;
  }

  /** The last lines of the pages up to a moment. */
  private datedLines(pages: Page[], until: Instant, count: number): Entry[] {
    const found: Entry[] = [];
    for (const page of pages.toReversed()) {
      for (let index = page.length - 1; index >= 0 && found.length < count; index--) {
        if (timeAt(page, index, this.near) <= until) found.unshift(entryAt(this.file.name, page, index, this.near));
      }
    }
    return found;
  }
}

const anyOf = (patterns: string[]): RegExp | null => (patterns.length > 0 ? new RegExp(patterns.join('|')) : null);
const sizeOf = (entries: Entry[]): number => entries.reduce((sum, { says }) => sum + says.length + 100, 0);
