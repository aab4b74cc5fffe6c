// Their XML and JSON libraries are a third of the start of `flakehound extract`, so a file loads them on demand.
export { GinkgoReportReader } from './ginkgo/report.js';
export { JUnitReader } from './junit/reader.js';
