import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isDescribed, parseConversation } from './conversation.js';

const messages = [{ role: 'user', content: 'That one.' }];
const scene = (...objects: unknown[]) => ({ objects, messages });

test('keeps ids as given, and needs no image, box or description', () => {
  const conversation = scene({ id: 1, description: 'mug', box: [-5, 0, 0, 2] }, { id: '1' }, { id: '__proto__' });
  expect(parseConversation(conversation)).toEqual(conversation);
});

test('takes null for a missing value, and drops unknown fields', () => {
  const parsed = parseConversation({
    image: null,
    note: 'x',
    ...scene({ id: 1, box: null, description: null, price: 3 }),
  });
  expect(parsed).toEqual(scene({ id: 1 }));
});

test.each([
  [{ image: 'shop.png', messages }, false],
  [{ image: new Blob([]), ...scene({ id: 1, box: [0, 0, 1, 1], description: ' ' }) }, false],
  [{ image: 'shop.png', ...scene({ id: 1 }, { id: 2, box: [0, 0, 1, 1], description: 'mug' }) }, true],
  [{ image: 'shop.png', ...scene() }, true],
  [scene({ id: 1, box: [0, 0, 1, 1] }), true],
])('the picture is needed only for a missing list, or a box with no description (%#)', (value, described) => {
  expect(parseConversation(value)).toEqual(value);
  expect(isDescribed(parseConversation(value))).toBe(described);
});

test.each([
  [null, /a conversation must be an object/],
  [{ objects: [] }, /^messages: is missing/],
  [{ objects: [], messages: [] }, /no user message/],
  [{ objects: [], messages: [{ role: 'assistant', content: 'Hi' }] }, /no user message/],
  [{ objects: [], messages: [{ role: 'user', content: ' ' }] }, /^messages\[0\]\.content: .* empty/],
  [{ objects: [], messages: [{ role: 'bot', content: 'Hi' }] }, /^messages\[0\]\.role: must be/],
  [{ messages }, /^objects: is missing; .* or give an image/],
  [{ image: '', messages }, /^objects: is missing/],
  [{ image: ['shop.png'], messages }, /^image: must be a path/],
  [{ image: 'shop.png', messages: [] }, /^messages: there is no user message/],
  [{ image: 'shop.png', messages: [{ ...messages[0], objects: [1] }] }, /^messages\[0\]\.objects\[0\]: no object/],
  [{ objects: {}, messages }, /^objects: must be a list/],
  [scene({ id: 1 }, { description: 'mug' }), /^objects\[1\]\.id: is missing/],
  [scene({ id: true }), /^objects\[0\]\.id: an id must be/],
  [scene({ id: 'a' }, { id: 'a' }), /^objects\[1\]\.id: "a" is also the id of objects\[0\]/],
  [scene({ id: 1, box: [1, 2, 3] }), /^objects\[0\]\.box: must be \[x, y, width, height\]/],
  [scene({ id: 1, box: [1, 2, -3, 4] }), /^objects\[0\]\.box\[2\]: .* negative/],
  [scene({ id: 1, box: [1, '2', 3, 4] }), /^objects\[0\]\.box\[1\]: must be a number/],
  [scene({ id: 1, box: [Infinity, 2, 3, 4] }), /^objects\[0\]\.box\[0\]: must be finite/],
  [scene(...Array.from({ length: 2001 }, (_, id) => ({ id }))), /2001 objects pass the limit of 2000/],
  [
    { objects: [{ id: 1 }], messages: [{ role: 'assistant', content: '', objects: [1, '1'] }, ...messages] },
    /^messages\[0\]\.objects\[1\]: no object has the id "1" \(1 is a different id\)/,
  ],
])('refuses bad input %#, naming the place', (value, message) => {
  expect(() => parseConversation(value)).toThrow(message);
});

test('any JSON in any field gives a conversation or a plain error', () => {
  const json = fc.jsonValue({ maxDepth: 2 });
  const object = fc.record({ id: json, box: json, description: json }, { requiredKeys: [] });
  const conversation = fc.record({
    objects: fc.oneof(json, fc.array(object)),
    messages: fc.oneof(json, fc.constant(messages)),
  });
  const outcome = (value: unknown) => {
    try {
      return parseConversation(value).messages.length > 0;
    } catch (error) {
      return (error as Error).name === 'Error' && /^(objects|messages)/.test((error as Error).message);
    }
  };
  fc.assert(fc.property(conversation, outcome), { seed: 1 });
});
