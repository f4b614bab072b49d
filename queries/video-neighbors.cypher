// The selected tubes of other videos that are most like a video's own
// $video: its id
// $limit = 20: how many rows
// A selection or a runner-up has the frames of its finished tube.
MATCH (p:Proposal {video: $video})-[s:SIMILAR]-(q:Proposal)
WHERE p.selected AND q.selected
RETURN p.label AS label, p.instance AS instance, q.video AS video, q.instance AS its_instance, q.place AS place,
       coalesce(q.tube_first, q.first_frame) AS first_frame, coalesce(q.tube_last, q.last_frame) AS last_frame,
       round(s.weight, 4) AS weight
ORDER BY weight DESC, label, instance, video, its_instance
LIMIT $limit
