'use client';

import { useEffect } from 'react';
import { perform } from '../shared/jobs.js';
import { report } from '../shared/page.js';

export default function Page() {
  useEffect(() => {
    report(perform);
  }, []);
  return <p>Looking up</p>;
}
