import { escapeUTF8 } from 'entities';
import { CHECKOUT, type GoSuite, MODULE } from './project.js';
import type { PlannedRun } from './schedule.js';

type TestRun = { name: string; output: string | null };

/** A failure as testify reports it. */
function testifyOutput(folder: string, line: number, name: string, message: string): string {
  const file = `${folder.split('/').at(-1)}_test.go:${line}`;
  return [
    `    ${file}: `,
    `        \tError Trace:\t${CHECKOUT}/${folder}/${file}`,
    `        \tError:      \t${message}`,
    `        \tTest:       \t${name}`,
  ].join('\n');
}

function testCase(folder: string, { name, output }: TestRun): string {
  const body = escapeUTF8(`=== RUN   ${name}\n${output}\n--- FAIL: ${name} (0.21s)\n`);
  const failure = output ? `<failure message="Failed" type="">${body}</failure>` : '';
  return `<testcase classname="${MODULE}/${folder}" name="${name}" time="0.210000">${failure}</testcase>`;
}

/** What gotestsum prints, and the JUnit report that it writes. */
export function goOutput(suite: GoSuite, run: PlannedRun): { log: string; junit: string } {
  const packages = Object.entries(suite.packages).map(([folder, names]) => {
    const tests = names.map((name, index): TestRun => {
      const message = run.troubles.find(({ test }) => test === name)?.message({ namespace: '', suffix: '' });
      return { name, output: message ? testifyOutput(folder, 47 + index * 52, name, message) : null };
    });
    return { folder, tests, failed: tests.filter(({ output }) => output) };
  });
  const failures = packages.flatMap(({ folder, failed }) =>
    failed.map(({ name, output }) => `=== FAIL: ${folder} ${name} (0.21s)\n${output}\n`),
  );
  const total = packages.flatMap(({ tests }) => tests).length;
  const log = [
    ...packages.map(({ folder, failed }) => `${failed.length ? '✖' : '✓'}  ${folder} (640ms)`),
    '',
    ...(failures.length ? ['=== Failed', ...failures] : []),
    `DONE ${total} tests${failures.length ? `, ${failures.length} failure` : ''} in 94.318s`,
  ];
  const junit = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites tests="${total}" failures="${failures.length}" errors="0">`,
    ...packages.flatMap(({ folder, tests, failed }) => [
      `<testsuite tests="${tests.length}" failures="${failed.length}" name="${MODULE}/${folder}">`,
      ...tests.map((test) => testCase(folder, test)),
      '</testsuite>',
    ]),
    '</testsuites>',
  ];
  return { log: log.join('\n'), junit: junit.join('\n') };
}
