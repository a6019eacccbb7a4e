import { loadResolver, type Message, type Resolver } from '@deixis/dialogue';
import type { Progress } from '@deixis/models';
import type { Runtime } from '@deixis/runtime';
import { byId, element, messageOf } from './dom.js';
import { chosenObjects, replyTo } from './reply.js';
import { exampleScene, type Scene, sceneOf } from './scene.js';
import { lightUp, showScene } from './stage.js';

const MESSAGES_SHOWN = 200;
const FINDING_NOTICE = 'Name something in the picture. The first message downloads a 600 MB model to find it.';

const [log, status, problem] = [byId('messages'), byId('status'), byId('problem')];
const text = byId<HTMLInputElement>('text');
const send = byId<HTMLButtonElement>('send');

function showMessage({ role, content }: Message, mark = ''): void {
  log.append(element('p', `${role} ${mark}`, content));
  log.scrollTop = log.scrollHeight;
}

function showProgress({ file, phase, loaded, total }: Progress): void {
  const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(0);
  const amount = `${megabytes(loaded)}${total ? ` of ${megabytes(total)}` : ''} MB`;
  status.textContent = `${phase === 'download' ? 'Downloading' : 'Loading'} ${file}: ${amount}`;
}

class Chat {
  private scene: Scene = { messages: [], suggestions: [] };
  private last: Promise<void> = Promise.resolve();

  constructor(private readonly resolver: Resolver) {}

  /** One thing at a time, so that an answer never lands on another scene. A failure is shown, and changes nothing. */
  inTurn(action: () => Promise<void>): void {
    this.last = this.last.then(async () => {
      problem.textContent = '';
      await action().catch((error) => {
        [problem.textContent, status.textContent] = [messageOf(error), ''];
      });
    });
  }

  async open(scene: Scene): Promise<void> {
    await showScene(scene);
    this.scene = scene;
    log.replaceChildren();
    for (const message of scene.messages.slice(-MESSAGES_SHOWN)) showMessage(message);
    const suggest = (words: string): HTMLElement =>
      Object.assign(element('button', '', words), { onclick: () => this.inTurn(() => this.say(words)) });
    byId('suggestions').replaceChildren(...scene.suggestions.map(suggest));
    status.textContent = scene.objects ? 'Ready.' : FINDING_NOTICE;
    if (scene.messages.at(-1)?.role === 'user') await this.say();
  }

  /** With no words, answers the conversation as it stands. */
  async say(content?: string): Promise<void> {
    const { scene } = this;
    const said: Message[] = content === undefined ? [] : [{ role: 'user', content }];
    const messages = [...scene.messages, ...said];
    status.textContent = 'Working…';
    const start = performance.now();
    const conversation = { image: scene.picture, objects: scene.objects, messages };
    const answer = await this.resolver.resolve(conversation, { onProgress: showProgress });
    status.textContent = `Answered in ${(performance.now() - start).toFixed(0)} ms.`;

    const chosen = chosenObjects(answer, answer.objects ?? scene.objects ?? []);
    const reply = replyTo(answer, chosen);
    // Objects that were found for this message have no ids in the next.
    scene.messages = [...messages, scene.objects ? reply : { ...reply, objects: undefined }];
    scene.objects &&= answer.objects ?? scene.objects;
    for (const message of said) showMessage(message);
    showMessage(reply, chosen.length === 0 ? '' : answer.ambiguous ? 'candidate' : 'referent');
    lightUp(chosen, answer.ambiguous);
    if (text.value.trim() === content) text.value = '';
  }
}

function acceptFiles(take: (files: File[]) => void): void {
  const input = byId<HTMLInputElement>('files');
  const takeAny = (files?: FileList | null): void => void (files?.length && take(Array.from(files)));
  byId('open').onclick = () => input.click();
  input.onchange = () => {
    takeAny(input.files);
    input.value = '';
  };
  for (const type of ['dragover', 'dragleave', 'drop'] as const) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      document.body.classList.toggle('dragging', type === 'dragover');
      if (type === 'drop') takeAny(event.dataTransfer.files);
    });
  }
}

export async function startChat(runtime: Runtime): Promise<void> {
  const chat = new Chat(await loadResolver({ runtime, onProgress: showProgress }));
  const openExample = (): void => chat.inTurn(async () => chat.open(await exampleScene()));
  byId('say').onsubmit = (event) => {
    event.preventDefault();
    const content = text.value.trim();
    if (content) chat.inTurn(() => chat.say(content));
  };
  byId('reset').onclick = openExample;
  acceptFiles((files) => chat.inTurn(async () => chat.open(await sceneOf(files))));
  openExample();
  send.disabled = false;
}
