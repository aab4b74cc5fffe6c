import util from 'node:util';

// In workerd `debuglog` always prints, and Google's client then logs the bytes of each download, secrets and all. The client
// takes its logger while it loads, so the Worker imports this first. An alias would need a change in each user's wrangler.toml.
util.debuglog = () => Object.assign(() => {}, { enabled: false });
