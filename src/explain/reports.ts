import { decodeXML } from 'entities/decode';
import { parseTitle } from '../extract/ginkgo/name.js';
import { field, listField, numberField, textField } from '../extract/json-fields.js';
import { XmlStream } from '../extract/junit/xml.js';
import { Refusal } from '../extract/limits.js';
import { type Instant, SECOND } from '../model/time.js';
import { CLEAN_UP_NODE } from './names.js';
import { CREATED, MAX_NAMESPACES, MAX_SPECS, namespacesIn, type SpecRun, specOfTimeline } from './spec-runs.js';

/** A JSON report is parsed whole. It only adds to what a log shows. */
export const MAX_REPORT_BYTES = 8 * 1024 * 1024;
const MAX_TIMELINE_LENGTH = 8 * 1024 * 1024;

async function parsed(bytes: AsyncIterable<Uint8Array>): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > MAX_REPORT_BYTES) throw new Refusal(`it is larger than ${MAX_REPORT_BYTES / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    throw new Refusal('it is not valid JSON');
  }
}

/** Adds what Ginkgo's JSON report knows: exact times, processes, and the specs that passed in silence. */
export async function readReport(bytes: AsyncIterable<Uint8Array>, specs: SpecRun[]): Promise<void> {
  const suites = await parsed(bytes);
  for (const report of Array.isArray(suites) ? suites.flatMap((suite) => listField(suite, 'SpecReports')) : []) {
    const [start = 0, end = 0] = ['StartTime', 'EndTime'].map((key) => Date.parse(textField(report, key)));
    const state = textField(report, 'State');
    if (field(report, 'LeafNodeType') !== 'It' || !(start > 0 && end > 0) || /skipped|pending/.test(state)) continue;
    const name = [...listField(report, 'ContainerHierarchyTexts'), textField(report, 'LeafNodeText')].join(' ').trim();
    const teardown = listField(report, 'SpecEvents').find((event) => CLEAN_UP_NODE.test(textField(event, 'NodeType')));
    const cleanUp = Date.parse(textField(field(teardown, 'TimelineLocation'), 'Time')) || end;
    const process = numberField(report, 'ParallelProcess');
    const known = { name, start, end, cleanUp, hasFailed: state !== 'passed', process };
    const created = textField(report, 'CapturedGinkgoWriterOutput')
      .split('\n')
      .filter((line) => CREATED.test(line));
    const namespaces = [...new Set(created.flatMap(namespacesIn))].slice(0, MAX_NAMESPACES);
    const logged = specs.find((spec) => spec.name === name && !(spec.start < start - SECOND || spec.start > end));
    if (logged) Object.assign(logged, known, namespaces.length > 0 && { namespaces });
    else if (specs.length < MAX_SPECS)
      specs.push({ ...known, ranAlone: false, namespaces, steps: [], failures: [], teardowns: [], message: [] });
  }
}

/** The named specs of Ginkgo's JUnit, which has each one's timeline even if the console has not. */
export async function readTimelines(
  file: string,
  bytes: AsyncIterable<Uint8Array>,
  names: string[],
  near: Instant,
): Promise<SpecRun[]> {
  const specs: SpecRun[] = [];
  let [line, name, hasPassed] = [1, '', false];
  let timeline: { line: number; encoded: string } | null = null;
  const xml = new XmlStream(
    {
      open(tag, attributes) {
        if (tag === 'testcase') {
          name = parseTitle([attributes.name ?? ''], { hasLabels: true, isMarked: true }).name;
          hasPassed = attributes.status === 'passed';
        }
        const isWanted = hasPassed && names.includes(name) && !specs.some((spec) => spec.name === name);
        if (tag === 'system-err' && isWanted) timeline = { line, encoded: '' };
      },
      text(encoded) {
        if (timeline) timeline.encoded += encoded;
        if (timeline && timeline.encoded.length > MAX_TIMELINE_LENGTH) timeline = null;
      },
      close() {
        const lines = timeline ? decodeXML(timeline.encoded).split('\n') : [];
        specs.push(...[(timeline && specOfTimeline(name, lines, { file, line: timeline.line }, near)) ?? []].flat());
        timeline = null;
      },
    },
    new Set(['name', 'status']),
  );
  const decoder = new TextDecoder();
  for await (const chunk of bytes) {
    for (const piece of decoder.decode(chunk, { stream: true }).split(/(?<=\n)/)) {
      xml.write(piece);
      line += Number(piece.endsWith('\n'));
    }
    if (specs.length === names.length) break;
  }
  return specs;
}
