// Installs the dependencies and builds. It runs before anything is installed, so it is plain JavaScript.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command) {
  // Standard output is kept for the command that follows.
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const isStale = modified('node_modules/.package-lock.json') < modified('package-lock.json');
if (isStale || !modified('node_modules/turbo')) {
  console.error('Installing dependencies');
  // The npm command that started this passes its own flags down, such as --global and --dry-run.
  run('npm install --no-save --include=dev --ignore-scripts --no-audit --no-fund --no-global --no-dry-run');
}
run('npm run --silent --no-global build');
