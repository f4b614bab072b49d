// The proposals of other videos that are most like one proposal
// $proposal: its id, as the query `proposals` lists it
// $limit = 20: how many rows
// A selection or a runner-up has the frames of its finished tube.
MATCH (p:Proposal {id: $proposal})-[s:SIMILAR]-(q:Proposal)
RETURN q.id AS proposal, q.video AS video,
       coalesce(q.tube_first, q.first_frame) AS first_frame, coalesce(q.tube_last, q.last_frame) AS last_frame,
       q.selected AS selected, round(s.weight, 4) AS weight
ORDER BY weight DESC, proposal
LIMIT $limit
