// The proposals two SIMILAR edges away from one proposal, by the strength of all paths to them
// $proposal: its id, as the query `proposals` lists it
// $limit = 20: how many rows
MATCH (p:Proposal {id: $proposal})-[first:SIMILAR]-(between:Proposal)-[second:SIMILAR]-(q:Proposal)
WHERE q.video <> p.video
RETURN q.id AS proposal, q.video AS video, q.selected AS selected, count(*) AS paths,
       round(sum(first.weight * second.weight), 4) AS strength
ORDER BY strength DESC, proposal
LIMIT $limit
