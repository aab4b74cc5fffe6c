// The second step of `npm run build`.
import { buildEmptyCluster } from './empty-cluster.js';

await buildEmptyCluster();
