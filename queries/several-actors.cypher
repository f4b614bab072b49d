// The videos in which several actors do an action at the same time, with the most that are seen at once
MATCH (i:Instance), (other:Instance)
WHERE other.video = i.video AND other.label = i.label
  AND other.first_frame <= i.first_frame AND i.first_frame <= other.last_frame
WITH i, count(other) AS together
WITH i.label AS label, i.video AS video, max(together) AS actors, count(i) AS instances
WHERE actors > 1
RETURN label, video, actors, instances
ORDER BY actors DESC, label, video
