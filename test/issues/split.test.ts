import fc from 'fast-check';
import { micromark } from 'micromark';
import { describe, expect, test } from 'vitest';
import { testDigest } from '../../src/group/split-tests.js';
import { commentMarker } from '../../src/issues/marker.js';
import { answerSplit, isSplitOff } from '../../src/issues/split/answer.js';
import { readReply, readSplitCommand, replyKey, splitsAmong } from '../../src/issues/split/command.js';
import { code, fence } from '../../src/issues/text/inert.js';

const COMMAND = '/flakehound split';

describe('the command', () => {
  test.each([
    [COMMAND, []],
    [`Another cause.\r\n${COMMAND}  TestA \r\n${COMMAND} \`TestB\``, ['TestA', '`TestB`']],
    [`\`\`\`\nlog\n\`\`\`\n${COMMAND}`, []],
    [`> ${COMMAND}`, null],
    [`Try ${COMMAND}`, null],
    [` ${COMMAND}`, null],
    [`${COMMAND}s`, null],
    [`~~~\n${COMMAND}\n~~~`, null],
    [`\`\`\`\`\n\`\`\`\n${COMMAND}\n\`\`\`\``, null],
    [`<!--\n${COMMAND}\n-->`, null],
    [`<pre>\n${COMMAND}\n</pre>`, null],
    [`- The log:\n  \`\`\`\n${COMMAND}`, null],
  ])('in %j names %j', (body, names) => expect(readSplitCommand(body)).toEqual(names));

  test('counts exactly where Markdown shows it outside a fence', () => {
    const line = fc.constantFrom('```', '````', '```sh', '~~~', ' ```', '    ```', '``` `a`', 'text', '', COMMAND);
    fc.assert(
      fc.property(fc.array(line), (lines) => {
        const body = lines.join('\n\n');
        const isShown = micromark(body).includes(`<p>${COMMAND}</p>`);
        expect(readSplitCommand(body) !== null).toBe(isShown);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test('cannot be given by a log, even when a maintainer copies our text', () => {
    const log = `\`\`\`\n${COMMAND}\r${COMMAND}\u2028${COMMAND}`;
    expect(readSplitCommand(`${fence('text', log)}\n${code(log)}`)).toBeNull();
  });

  test("counts only in a collaborator's own comment, and stands once it is answered", () => {
    const comment = (id: number, more = {}) => ({
      id,
      author: 'ada',
      byCollaborator: true,
      body: COMMAND,
      createdAt: 0,
      ...more,
    });
    const answered = { comment: 9, isAnswered: true as const, separation: null };
    const comments = [
      comment(1, { byCollaborator: false }),
      comment(2, { author: 'k8s-ci-robot' }),
      comment(3, { body: `${commentMarker('flake:1')}\n${COMMAND}` }),
      comment(4),
    ];
    expect(splitsAmong(comments, [], [answered])).toEqual([{ comment: 4, isAnswered: false, names: [] }, answered]);
  });

  test.each([null, { tests: ['0a', '1b'], flakeIds: ['2c'], regroups: true }])(
    "'s outcome is read back from our reply: %j",
    (separation) => {
      expect(readReply(commentMarker(replyKey(7, separation)))).toEqual({ comment: 7, isAnswered: true, separation });
    },
  );
});

describe('the answer', () => {
  const [A, B] = ['Queue should admit a widget', 'Queue should admit a widget twice'];
  const flake = (id: string, origin: string | null, ...names: string[]) =>
    ({
      id,
      link: origin && { origin, duplicate: 5 },
      lead: origin ? null : 'x',
      tests: names.map((name) => ({ name, home: id })),
    }) as never;

  test.each([
    [[], [flake('x', 'matched', A)], { flakeIds: ['x'], regroups: false }],
    [[B], [flake('x', 'opened', A), flake('y', null, B)], { tests: [testDigest(B)], regroups: false }],
    [[`\`E2E Suite: [It] ${A} [slow]\``], [flake('x', 'opened', A, B)], { tests: [testDigest(A)], regroups: true }],
    [['widget twice'], [flake('x', 'matched', A, B)], { tests: [testDigest(B)], regroups: true }],
  ])('to %j separates', (names, covered, separation) =>
    expect(answerSplit(names, covered).separation).toMatchObject(separation),
  );

  test.each([
    [[], [flake('x', 'opened', A)], 'no flake is adopted'],
    [[], [flake('x', 'matched', A), flake('y', 'matched', B)], 'several flakes'],
    [[], [flake('x', 'rule', A)], 'a rule'],
    [[A], [flake('x', 'rule', A, B)], 'a rule'],
    [[A], [flake('x', 'duplicate', A)], '#5 was closed as a duplicate'],
    [[A, B], [flake('x', 'opened', A, B)], 'opened for that test'],
    [['should admit'], [flake('x', 'opened', A, B)], 'fits several'],
    [[B, '@ada #1'], [flake('x', 'opened', A, B)], 'no test called `@\u200bada #1`'],
    [
      [B],
      [
        {
          ...(flake('x', 'opened') as object),
          tests: [
            { name: A, home: 'x' },
            { name: B, home: 'y' },
          ],
        } as never,
      ],
      'Reopen it',
    ],
  ])('to %j changes nothing, and says why', (names, covered, why) =>
    expect(answerSplit(names, covered)).toEqual({ separation: null, reply: expect.stringContaining(why) }),
  );

  test('with no name spares the test’s other flakes, unless a new database has lost the id', () => {
    const separations = [{ tests: [testDigest(A)], flakeIds: ['x'], regroups: false }];
    const other = { id: 'y', tests: [{ name: A }] };
    expect(isSplitOff(other, separations, new Map([['x', 'x']]))).toBe(false);
    expect(isSplitOff(other, separations, new Map())).toBe(true);
  });
});
