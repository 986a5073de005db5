-- PostgreSQL frees the old rows of a page only when less than its reserve is left, and adds a row only
-- beyond that reserve. With a large one, a new node could need a new page, which a full disk can't give.
ALTER TABLE nodes SET (fillfactor = 100);
