// The resolver in a worker, with a device of its own.
import { loadResolver } from 'deixis/dialogue';

const resolver = loadResolver();

self.onmessage = async ({ data: conversation }) => {
  try {
    self.postMessage(await (await resolver).resolve(conversation));
  } catch (error) {
    self.postMessage({ error: String(error) });
  }
};
