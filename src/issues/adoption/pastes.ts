import { extractText } from '../../extract/index.js';
import type { FailureInput } from '../../model/flake.js';

/** A failure that an issue shows. `name` is null when the output does not say which test it is from. */
export type Paste = FailureInput;

const MAX_PASTES = 20;
const FENCE = /(`{3,}|~{3,})(?:[\w-]*[ \t]*\n)?([\s\S]*?)(?:\1|$)|<pre>([\s\S]*?)(?:<\/pre>|$)/g;
const SOUNDS_FAILED = /\b(?:expected|unexpected|error|fail\w*|timed out|timeout|panic\w*|race|refused|want)\b|\.go:\d/i;
/** Output that people pasted with no fence around it. */
const OUTPUT_START =
  /\[(?:FAILED|PANICKED|TIMEDOUT)\]|--- FAIL:|Timed out after \d|\bExpected\s+(?:<|success)|Unexpected error:|^panic: |^[ \t]*\w+_test\.go:\d+: |Error Trace:|WARNING: DATA RACE/m;
const COMMAND = /^[ \t]*(?:\$ |(?:\S*\/)?(?:ginkgo|make|go test|stress|kubectl) ).*/gm;
const NODE = /\bIn \[([\w ()]+)\] at: (\S+:\d+)/;

function blocksOf(body: string): string[] {
  const text = body.replaceAll('\r', '').replace(/^(?:> ?)+/gm, '');
  const fenced = [...text.matchAll(FENCE)].map((match) => match[2] ?? match[3] ?? '');
  const prose = text.replace(FENCE, '\n');
  const start = prose.search(OUTPUT_START);
  const unfenced = start === -1 ? [] : [prose.slice(start).split(/\n[ \t]*(?:\*\*|#+ )/, 1)[0] ?? ''];
  return [...fenced, ...unfenced];
}

/** Spyglass wraps a message in braces, and older versions show it twice. */
function bareMessage(block: string): Paste {
  const node = NODE.exec(block);
  const text = block.slice(0, node?.index);
  const marker = text.lastIndexOf('[FAILED] ');
  const message = marker === -1 ? text.replace(/^\s*\{(?!\s*")/, '') : text.slice(marker);
  const name = node?.[1]?.endsWith('Suite') ? `[${node[1]}]` : null;
  return { name, suite: null, message: message.trim(), location: node?.[2] ?? null };
}

export function pastesOf(body: string): Paste[] {
  return blocksOf(body)
    .slice(0, MAX_PASTES)
    .flatMap((block): Paste[] => {
      const { failures, nameless } = extractText(block);
      const named = [...failures, ...nameless].filter(({ message }) => message !== '').slice(0, MAX_PASTES);
      if (named.length > 0)
        return named.map(({ name, suite, message, location }) => ({ name, suite, message, location }));
      return failures.length === 0 && SOUNDS_FAILED.test(block.replace(COMMAND, '')) ? [bareMessage(block)] : [];
    });
}
