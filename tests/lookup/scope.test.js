import { expect, test } from 'vitest';
import { Scope } from '../../src-ts/util/scope.js';

test('clean-ups run once and in order, but for those that were cancelled, however often and however late', () => {
  const [scope, ran] = [new Scope(), []];
  const cancels = [0, 1, 2, 3, 4, 5].map((i) =>
    scope.defer((reason) => {
      ran.push(`${i} ${reason}`);
      if (i === 1) for (const other of [1, 4]) cancels[other]();
    }),
  );
  for (const i of [2, 3, 0, 2]) cancels[i]();
  scope.end('done');
  scope.end('again');
  expect(ran).toEqual(['1 done', '5 done']);
});

test('a clean-up that comes during or after the end runs at once', () => {
  const [scope, ran] = [new Scope(), []];
  scope.defer(() => scope.defer((reason) => ran.push(`during ${reason}`)));
  scope.defer(() => ran.push('second'));
  new Scope(scope).defer((reason) => ran.push(`child ${reason}`));
  scope.end('done');
  scope.defer((reason) => ran.push(`after ${reason}`))();
  expect(ran).toEqual(['during done', 'second', 'child done', 'after done']);
});
