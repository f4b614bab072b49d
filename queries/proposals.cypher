// A video's proposals, the best on their own evidence first
// $video: its id
// A selection or a runner-up has the frames of its finished tube.
MATCH (p:Proposal {video: $video})
RETURN p.id AS proposal,
       coalesce(p.tube_first, p.first_frame) AS first_frame, coalesce(p.tube_last, p.last_frame) AS last_frame,
       round(p.score, 4) AS score,
       p.selected AS selected
ORDER BY score DESC, proposal
