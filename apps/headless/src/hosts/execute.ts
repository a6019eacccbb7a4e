import { createRuntime, type Runtime } from '@deixis/runtime';
import { type JobName, jobs } from '../jobs/index.js';
import { asFolder, type Files, type Host, type HostName, type Message, messageOf, type Task } from './host.js';

/** The things in which the hosts differ. */
export interface Platform {
  name: HostName;
  files(key: string): Files;
  /** Delivers messages in order. */
  send(message: Message): Promise<void>;
  onSoftwareAdapter?(): void;
}

const progressIntervalMs = 80;

class NoDeviceError extends Error {}

/** Runs a task's job where the device is, and reports how it ended. */
export async function execute(task: Task, platform: Platform): Promise<void> {
  try {
    const job = (await jobs[task.job as JobName]()).default;
    const result = await job(createHost(task, platform), task.input as never);
    await platform.send({ kind: 'result', result });
  } catch (error) {
    await platform.send({ kind: error instanceof NoDeviceError ? 'no-device' : 'failure', message: messageOf(error) });
  }
}

function createHost(task: Task, platform: Platform): Host {
  let runtime: Promise<Runtime> | undefined;
  let lastProgress = { label: '', time: 0 };
  return {
    name: platform.name,
    runtime: () => {
      runtime ??= requestRuntime(task.deviceTimeoutMs).then((rt) => {
        if (rt.adapter.software) platform.onSoftwareAdapter?.();
        return withTuning(rt, task.tuning);
      });
      return runtime;
    },
    folder: (key) => asFolder(task.grants[key].location, platform.files(key)),
    progress: (progress) => {
      const time = performance.now();
      if (progress.label === lastProgress.label && time - lastProgress.time < progressIntervalMs) return;
      lastProgress = { label: progress.label, time };
      void platform.send({ kind: 'progress', progress });
    },
    note: (text) => void platform.send({ kind: 'note', text }),
    emit: (part) => platform.send({ kind: 'part', part }),
  };
}

function withTuning(rt: Runtime, { named, saved }: Task['tuning'] = {}): Runtime {
  rt.tune(named ?? saved?.find(({ adapter }) => adapter === rt.adapter.name));
  return rt;
}

function requestRuntime(timeoutMs: number | undefined): Promise<Runtime> {
  return new Promise((resolve, reject) => {
    if (timeoutMs) setTimeout(() => reject(new NoDeviceError('The GPU driver does not answer.')), timeoutMs);
    createRuntime().then(resolve, (error) => reject(new NoDeviceError(messageOf(error))));
  });
}
